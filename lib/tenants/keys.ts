import type { Change } from "@/lib/audit/change";
import { keyDocument, type KeyDocument } from "@/lib/contracts/documents";
import {
  MAX_KEYS,
  MAX_OLD_SECRETS,
  MAX_RECENT_SECRETS,
  type Key,
  type KeyInput,
  type KeyPatch,
  type NewKey,
} from "@/lib/contracts/keys";
import { newestFirst, toPage, type Page, type PageQuery } from "@/lib/contracts/pages";
import { patched } from "@/lib/contracts/patch";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { hashSecret, KEY_PREFIX, newId, newSecret } from "@/lib/core/ids";
import type { Limits } from "@/lib/core/limits";
import type { Scopes } from "@/lib/core/scopes";
import { HOUR_MS, SECOND_MS } from "@/lib/core/time";
import type { Key as KeyRow, OldSecret, Prisma } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import { orDbNull, type Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "./tenants";

const HINT_LENGTH = 4;

type WholeKey = KeyRow & { oldSecrets: OldSecret[] };
type Published = Omit<KeyDocument, "version">;

/** Also those that have just ended, which a gateway whose clock is behind would still take. */
const withOldSecrets = (): { oldSecrets: Prisma.Key$oldSecretsArgs } => ({
  oldSecrets: { where: { until: { gt: new Date(Date.now() - HOUR_MS) } }, orderBy: { until: "asc" } },
});

const scopesOf = ({ models, endpoints }: KeyRow): Scopes => ({ models, endpoints }) as Scopes;
const storedAs = (secret: string): Pick<KeyRow, "hash" | "hint"> => ({
  hash: hashSecret(secret),
  hint: secret.slice(-HINT_LENGTH),
});

function publishedKey(row: KeyRow, until?: Date): Published {
  const ends = [row.expiresAt, until].flatMap((end) => end?.getTime() ?? []);
  return {
    id: row.id,
    tenant: row.tenantId,
    revoked: row.revokedAt !== null,
    limits: row.limits as Limits,
    ...scopesOf(row),
    expiresMs: ends.length > 0 ? Math.min(...ends) : null,
  };
}

/** By document name. Each secret of a key has a document of its own. */
export async function publishedKeys(tx: Transaction, hashes: string[]): Promise<[string, Published][]> {
  const where = { hash: { in: hashes } };
  const current = (await tx.key.findMany({ where })).map((key) => ({
    key,
    hash: key.hash,
    until: undefined,
  }));
  const old = await tx.oldSecret.findMany({ where, include: { key: true } });
  return [...current, ...old].map(({ hash, key, until }) => [keyDocument(hash), publishedKey(key, until)]);
}

function viewOf(row: WholeKey): Key {
  return {
    id: row.id,
    name: row.name,
    hint: row.hint,
    ...scopesOf(row),
    limits: row.limits as Limits,
    oldSecrets: row.oldSecrets
      .filter(({ until }) => !row.revokedAt && until.getTime() > Date.now())
      .map(({ hint, until }) => ({ hint, until: until.toISOString() })),
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt?.toISOString() ?? null,
    lastUsedAt: row.lastUsedAt?.toISOString() ?? null,
    revokedAt: row.revokedAt?.toISOString() ?? null,
  };
}

function changeOf(before: WholeKey | null, after: WholeKey): Change<Key> {
  const audited = (row: WholeKey): object => {
    const { lastUsedAt, ...chosen } = viewOf(row);
    return chosen;
  };
  return {
    result: viewOf(after),
    subject: `tenants/${after.tenantId}/keys/${after.id}`,
    tenantId: after.tenantId,
    before: before && audited(before),
    after: audited(after),
    documents: [after, ...after.oldSecrets].map(({ hash }) => keyDocument(hash)),
  };
}

const withSecret = (change: Change<Key>, secret: string): Change<NewKey> => ({
  ...change,
  result: { ...change.result, secret },
});

/** What the key has already is not checked again, so that an edit need not touch it. */
async function columnsOf(
  tx: Transaction,
  input: KeyPatch,
  current?: KeyRow,
): Promise<Pick<Prisma.KeyUncheckedCreateInput, "models" | "endpoints" | "limits" | "expiresAt">> {
  const expiresAt = typeof input.expiresAt === "string" ? new Date(input.expiresAt) : input.expiresAt;
  if (expiresAt && expiresAt.getTime() <= Date.now() && expiresAt.getTime() !== current?.expiresAt?.getTime())
    throw invalidField("expiresAt", "must be in the future");
  if (input.models) {
    const rows = await tx.model.findMany({ where: { id: { in: input.models } }, select: { id: true } });
    const known = [...rows.map(({ id }) => id), ...((current && scopesOf(current).models) ?? [])];
    const unknown = input.models.find((id) => !known.includes(id));
    if (unknown) throw new SluiceError("invalid_request", `There is no model ${unknown}.`, "models");
  }
  return {
    models: orDbNull(input.models),
    endpoints: orDbNull(input.endpoints),
    limits: patched<Limits>(current?.limits, input.limits),
    expiresAt,
  };
}

async function lockKey(tx: Transaction, tenantId: string, id: string): Promise<WholeKey> {
  await lockAlone(tx, `keys/${id}`);
  const row = await tx.key.findUnique({ where: { id, tenantId }, include: withOldSecrets() });
  if (!row) throw new SluiceError("not_found", `Tenant ${tenantId} has no key ${id}.`);
  return row;
}

async function lockUnrevokedKey(tx: Transaction, tenantId: string, id: string): Promise<WholeKey> {
  const row = await lockKey(tx, tenantId, id);
  if (row.revokedAt) throw new SluiceError("conflict", `The key ${id} is revoked. Issue a new one.`);
  return row;
}

async function update(tx: Transaction, current: WholeKey, data: Prisma.KeyUpdateInput): Promise<Change<Key>> {
  return changeOf(
    current,
    await tx.key.update({ where: { id: current.id }, data, include: withOldSecrets() }),
  );
}

export async function listKeys(tx: Transaction, tenantId: string, query: PageQuery): Promise<Page<Key>> {
  const rows = await tx.key.findMany({
    where: { tenantId },
    include: withOldSecrets(),
    ...newestFirst(query),
  });
  return toPage(rows.map(viewOf), query.limit, (key) => key.id);
}

export async function getKey(tx: Transaction, tenantId: string, id: string): Promise<Key> {
  return viewOf(await lockKey(tx, tenantId, id));
}

export async function createKey(
  tx: Transaction,
  tenantId: string,
  input: KeyInput,
  secretOf: (keyId: string) => string = () => newSecret(KEY_PREFIX),
): Promise<Change<NewKey>> {
  await requireTenant(tx, tenantId);
  await lockAlone(tx, `tenants/${tenantId}/keys`);
  if ((await tx.key.count({ where: { tenantId, revokedAt: null } })) >= MAX_KEYS)
    throw new SluiceError("conflict", `A tenant may have ${MAX_KEYS} keys. Revoke one first.`);
  const id = newId("key");
  const secret = secretOf(id);
  const row = await tx.key.create({
    data: { id, tenantId, name: input.name, ...storedAs(secret), ...(await columnsOf(tx, input)) },
  });
  return withSecret(changeOf(null, { ...row, oldSecrets: [] }), secret);
}

export async function putKey(
  tx: Transaction,
  tenantId: string,
  id: string,
  patch: KeyPatch,
): Promise<Change<Key>> {
  const current = await lockUnrevokedKey(tx, tenantId, id);
  return update(tx, current, { name: patch.name, ...(await columnsOf(tx, patch, current)) });
}

/** The key keeps its id, and so its buckets and history. */
export async function rotateKey(
  tx: Transaction,
  tenantId: string,
  id: string,
  overlapSeconds: number,
): Promise<Change<NewKey>> {
  const current = await lockUnrevokedKey(tx, tenantId, id);
  if (overlapSeconds > 0 && viewOf(current).oldSecrets.length >= MAX_OLD_SECRETS) {
    const message = `${MAX_OLD_SECRETS} old secrets of this key still work. Wait for one to end, or rotate without an overlap.`;
    throw new SluiceError("conflict", message);
  }
  if (current.oldSecrets.length >= MAX_RECENT_SECRETS) {
    const message = `This key was rotated ${MAX_RECENT_SECRETS} times of late. Wait an hour, or revoke it and issue a new one.`;
    throw new SluiceError("too_many_attempts", message);
  }
  // Without an overlap the end lies in the past, so that no gateway's clock can find it late.
  const until = new Date(Date.now() + (overlapSeconds > 0 ? overlapSeconds * SECOND_MS : -HOUR_MS / 2));
  await tx.oldSecret.updateMany({ where: { keyId: id, until: { gt: until } }, data: { until } });
  await tx.oldSecret.create({ data: { hash: current.hash, hint: current.hint, keyId: id, tenantId, until } });
  const secret = newSecret(KEY_PREFIX);
  return withSecret(await update(tx, current, storedAs(secret)), secret);
}

export async function revokeKey(tx: Transaction, tenantId: string, id: string): Promise<Change<Key>> {
  const current = await lockKey(tx, tenantId, id);
  return update(tx, current, { revokedAt: current.revokedAt ?? new Date() });
}
