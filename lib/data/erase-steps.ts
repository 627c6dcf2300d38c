import { forgetKeys, forgetTenant } from "@/lib/admission/forget";
import { SEALED_HASH, startOfCall } from "@/lib/booking/books/calls";
import { keyDocument, tenantDocument } from "@/lib/contracts/documents";
import { firstCallIdAt } from "@/lib/core/ids";
import { HOUR_MS } from "@/lib/core/time";
import { lockAccount, postEntries, saveArrangements } from "@/lib/ledger/accounts";
import { markPending } from "@/lib/publishing/outbox";
import { lockAlone } from "@/lib/stores/locks";
import type { Transaction } from "@/lib/stores/postgres";
import { redis } from "@/lib/stores/redis";
import { ALL_COLUMNS, ALL_SUMS, eachColumn, startOfGrain } from "@/lib/usage/rollup-sql";
import { TENANT_TABLES } from "./tables";

const ROWS_PER_STEP = 1000;

/** Does a bounded part. False when nothing is left; otherwise true, or the cursor to go on from. */
type Step = (tx: Transaction, tenantId: string, cursor: string | null) => Promise<boolean | string>;

/** Only credit that was given is left by now. */
const closeAccount: Step = async (tx, tenantId) => {
  const account = await lockAccount(tx, tenantId);
  for (const { grantId, left } of [...account.remainders])
    account.reverse(grantId, left, Date.now(), "The tenant was erased");
  account.month = null;
  account.budgets = null;
  await saveArrangements(tx, [account]);
  await postEntries(tx, [account]);
  await markPending(tx, [tenantDocument(tenantId)]);
  return false;
};

const leaveRedis: Step = async (_, tenantId) => {
  await forgetTenant(await redis(), tenantId);
  return false;
};

/** One at a time: whoever belongs nowhere else goes too, with what the audit log knows of their account. */
const removeMember: Step = async (tx, tenantId) => {
  const member = await tx.membership.findFirst({ where: { tenantId }, include: { user: true } });
  if (!member) return false;
  const { id, email } = member.user;
  await tx.$executeRaw`SELECT FROM users WHERE id = ${id} FOR UPDATE`;
  await tx.membership.deleteMany({ where: { tenantId, userId: id } });
  const { count } = await tx.user.deleteMany({ where: { id, role: null, memberships: { none: {} } } });
  if (count === 0) return true;
  await tx.inboxMark.deleteMany({ where: { reader: id } });
  await tx.$executeRaw`
    UPDATE audit_rows SET subject = 'erased', before = NULL, after = NULL, actor = coalesce(nullif(actor, ${`user:${email}`}), 'erased')
    WHERE tenant_id IS NULL AND subject = ${`people/${id}`}`;
  return true;
};

function removeSecrets(table: "keys" | "old_secrets", keyId: string): Step {
  return async (tx, tenantId) => {
    const keys = await tx.$queryRawUnsafe<{ id: string; hash: string }[]>(
      `DELETE FROM ${table} WHERE hash IN (SELECT hash FROM ${table} WHERE tenant_id = $1 LIMIT ${ROWS_PER_STEP})
       RETURNING ${keyId} AS id, hash`,
      tenantId,
    );
    await tx.publication.deleteMany({ where: { name: { in: keys.map(({ hash }) => keyDocument(hash)) } } });
    await forgetKeys(await redis(), keys);
    return keys.length > 0;
  };
}

/** Each seal changes by just what was removed, so an edit that someone else made still breaks it. */
const blankCalls: Step = async (tx, tenantId, cursor) => {
  await lockAlone(tx, "books");
  const after = cursor ?? firstCallIdAt(0);
  const [{ last }] = await tx.$queryRaw<[{ last: string | null }]>`
    SELECT max(id::text COLLATE "C") AS last FROM (
      SELECT id FROM calls WHERE tenant_id = ANY (ARRAY[${tenantId}::text]) AND id > ${after}::uuid
      ORDER BY tenant_id, id LIMIT ${ROWS_PER_STEP}) AS page`;
  if (!last) return false;
  await tx.$executeRaw`
    WITH blanked AS (
      UPDATE calls SET end_user = NULL, tags = '{}'
      WHERE tenant_id = ${tenantId} AND id > ${after}::uuid AND id <= ${last}::uuid AND (end_user IS NOT NULL OR tags <> '{}')
      RETURNING id, status, ${SEALED_HASH} AS hash),
    changes AS (
      SELECT ${startOfCall(HOUR_MS)} AS first,
        bit_xor(hash # (SELECT ${SEALED_HASH} FROM calls WHERE calls.id = blanked.id)) AS change
      FROM blanked WHERE status <> 'lost' GROUP BY 1)
    UPDATE seals SET hash = hash # change FROM changes
    WHERE (kind, seals.first, tenant_id) = ('calls', changes.first, ${tenantId})`;
  return last;
};

const blankUnfolded: Step = async (tx, tenantId) => {
  await lockAlone(tx, "rollups");
  await tx.rollupChange.updateMany({ where: { tenantId }, data: { endUser: null, tags: null } });
  return false;
};

/**
 * The rollups of all tenants together have the same names, and another tenant may share one. A day that had no room
 * for a name there added nothing to its week, so weeks are lessened by their days.
 */
const removeLabels: Step = async (tx, tenantId) => {
  await lockAlone(tx, "rollups");
  const [{ taken }] = await tx.$queryRaw<[{ taken: number }]>`
    WITH taken AS (
      DELETE FROM rollups WHERE (tenant_id, dimension, value, grain, start) IN (
        SELECT tenant_id, dimension, value, grain, start FROM rollups
        WHERE tenant_id = ${tenantId} AND dimension IN ('endUser', 'tags', 'tag') LIMIT ${ROWS_PER_STEP})
      RETURNING *),
    parts AS (
      SELECT dimension, value, grain, start, ${ALL_COLUMNS} FROM taken WHERE grain <> 'week'
      UNION ALL
      SELECT dimension, value, 'week', ${startOfGrain("week", "start")}, ${ALL_SUMS} FROM taken
      WHERE grain = 'day' AND EXISTS (
        SELECT FROM rollups WHERE (tenant_id, dimension, value, grain, start) = ('', taken.dimension, taken.value, 'day', taken.start))
      GROUP BY 1, 2, 4),
    emptied AS (
      DELETE FROM rollups AS sums USING parts WHERE sums.calls <= parts.calls
        AND (tenant_id, sums.dimension, sums.value, sums.grain, sums.start) = ('', parts.dimension, parts.value, parts.grain, parts.start)),
    lessened AS (
      UPDATE rollups AS sums SET ${eachColumn((column) => `${column} = sums.${column} - parts.${column}`)}
      FROM parts WHERE sums.calls > parts.calls
        AND (tenant_id, sums.dimension, sums.value, sums.grain, sums.start) = ('', parts.dimension, parts.value, parts.grain, parts.start))
    SELECT count(*)::int AS taken FROM taken`;
  return taken > 0;
};

const SPECIAL: Record<string, Step> = {
  memberships: removeMember,
  old_secrets: removeSecrets("old_secrets", "key_id"),
  keys: removeSecrets("keys", "id"),
  calls: blankCalls,
  rollup_changes: blankUnfolded,
  rollups: removeLabels,
};

function inPages(table: string, change: string, where: string): Step {
  const page = `ctid = ANY (ARRAY(SELECT ctid FROM ${table} WHERE ${where} LIMIT ${ROWS_PER_STEP}))`;
  return async (tx, tenantId) => (await tx.$executeRawUnsafe(`${change} WHERE ${page}`, tenantId)) > 0;
}

function stepsOfTables(): [string, Step][] {
  return Object.entries(TENANT_TABLES).flatMap(([table, { erased, through }]): [string, Step][] => {
    const own = through
      ? `${through[0]} IN (SELECT id FROM ${through[1]} WHERE tenant_id = $1)`
      : "tenant_id = $1";
    if (erased === "keep") return [];
    if (erased === "specially") return [[table, SPECIAL[table]!]];
    if (erased === "delete") return [[table, inPages(table, `DELETE FROM ${table}`, own)]];
    return [[table, inPages(table, `UPDATE ${table} SET ${erased.set}`, `${own} AND ${erased.where}`)]];
  });
}

const removeInboxMarks: Step = async (tx, tenantId) => {
  await tx.inboxMark.deleteMany({ where: { inbox: tenantId } });
  return false;
};

/** By name, in order. Redis is left last, once no publisher can still be holding the tenant's document. */
export const STEPS = new Map<string, Step>([
  ["account", closeAccount],
  ...stepsOfTables(),
  ["inbox_marks", removeInboxMarks],
  ["redis", leaveRedis],
]);
