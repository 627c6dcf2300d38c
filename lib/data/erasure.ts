import { isDeepStrictEqual } from "node:util";
import { readTenantState } from "@/lib/admission/state";
import type { Change } from "@/lib/audit/change";
import { writeAuditRows } from "@/lib/audit/rows";
import type { Erasure } from "@/lib/contracts/data";
import { tenantDocument } from "@/lib/contracts/documents";
import { DOLLARS } from "@/lib/core/amounts";
import { messageOf, SluiceError } from "@/lib/core/errors";
import { MINUTE_MS, SECOND_MS } from "@/lib/core/time";
import { readAccounts } from "@/lib/ledger/accounts";
import type { Erasure as ErasureRow } from "@/lib/stores/generated/client";
import { lockAlone, lockShared } from "@/lib/stores/locks";
import { booksDb, db, type Transaction } from "@/lib/stores/postgres";
import { redis } from "@/lib/stores/redis";
import { ALL_TENANTS, requireTenant } from "@/lib/tenants/tenants";
import { STEPS } from "./erase-steps";

const NAMES = [...STEPS.keys()];

async function obstaclesOf(tx: Transaction, tenantId: string): Promise<string[]> {
  // Redis first: a charge that has left it is in the account that is read next.
  const { seq, held, unbooked, running } = await readTenantState(await redis(), tenantId);
  const { debt, remainders } = (await readAccounts(tx, [tenantId]))[0]!;
  const grantIds = remainders.map(({ grantId }) => grantId);
  const paid = await tx.grant.findFirst({ where: { id: { in: grantIds }, paid: { gt: 0 } } });
  const open = await tx.$queryRaw<{ what: string }[]>`
    SELECT what FROM (VALUES
      ('A batch has not ended.', EXISTS (SELECT FROM batches WHERE tenant_id = ${tenantId} AND ended_at IS NULL)),
      ('A provider has yet to delete the files of a batch.', EXISTS (SELECT FROM batch_parts WHERE tenant_id = ${tenantId} AND discard_at IS NOT NULL)),
      ('A background call has not ended.', EXISTS (SELECT FROM background_calls WHERE tenant_id = ${tenantId})),
      ('A case is not resolved.', EXISTS (SELECT FROM cases WHERE tenant_id = ${tenantId} AND status <> 'resolved')),
      ('A top-up is not settled.', EXISTS (
        SELECT FROM top_ups WHERE tenant_id = ${tenantId} AND status IN ('requested', 'open', 'processing'))),
      ('A correction is being posted.', EXISTS (SELECT FROM correction_effects WHERE tenant_id = ${tenantId} AND outcome = 'due')),
      ('A call could not be booked: see the table unbookable_calls.', EXISTS (
        SELECT FROM unbookable_calls WHERE strpos(record, ${`"tenantId":${JSON.stringify(tenantId)}`}) > 0))
    ) AS work(what, open) WHERE open`;
  return [
    seq < 0n && "Redis is being refilled.",
    (held > 0n || unbooked > 0n || running > 0) && "Calls are running or not booked yet.",
    debt > 0n && `It owes ${DOLLARS.exact(debt)}: record a payment or write it off.`,
    paid && `Credit that it paid for is left in ${paid.id}: pay it back and reverse the grant.`,
    ...open.map(({ what }) => what),
  ].filter((obstacle) => typeof obstacle === "string");
}

export async function readErasure(tx: Transaction, tenantId: string): Promise<Erasure> {
  await requireTenant(tx, tenantId);
  const row = await tx.erasure.findUnique({ where: { tenantId } });
  return {
    status: !row ? "none" : row.finishedAt ? "erased" : "erasing",
    obstacles: row?.step ? [] : await obstaclesOf(tx, tenantId),
    requestedAt: row?.requestedAt.toISOString() ?? null,
    finishedAt: row?.finishedAt?.toISOString() ?? null,
  };
}

/** Suspends the tenant for good, and leaves the rest to a worker. */
export async function eraseTenant(
  tx: Transaction,
  tenantId: string,
  confirm: string,
): Promise<Change<Erasure>> {
  await lockShared(tx, ALL_TENANTS);
  await lockAlone(tx, tenantDocument(tenantId));
  const { status, obstacles } = await readErasure(tx, tenantId);
  if (confirm !== tenantId)
    throw new SluiceError("invalid_request", `confirm must be the tenant's ID, ${tenantId}.`, "confirm");
  if (status === "none") {
    if (obstacles.length > 0)
      throw new SluiceError("conflict", `It cannot be erased yet. ${obstacles.join(" ")}`);
    await tx.tenant.update({ where: { id: tenantId }, data: { suspended: true, name: null } });
    // Now, or taking back its free credit would charge its card.
    await tx.automaticTopUp.deleteMany({ where: { tenantId } });
    await tx.erasure.create({ data: { tenantId } });
  }
  return {
    result: await readErasure(tx, tenantId),
    subject: `tenants/${tenantId}/erasure`,
    tenantId,
    before: { erased: status !== "none" },
    after: { erased: true },
    documents: [tenantDocument(tenantId)],
  };
}

/** An erased tenant may leave its plan, which could otherwise never be deleted. */
function movesPlanOnly({ subject, tenantId, before, after }: Change<unknown>): boolean {
  const butPlan = (fields: object | null): object => ({ ...fields, plan: null });
  return (
    before !== null && subject === `tenants/${tenantId}` && isDeepStrictEqual(butPlan(before), butPlan(after))
  );
}

/** Asked once a change is made, whatever its route, since only then is it known whom it touches. */
export async function requireNotErased(tx: Transaction, change: Change<unknown>): Promise<void> {
  const parts = (change.parts ?? []).filter(({ before, after }) => !isDeepStrictEqual(before, after));
  const tenantIds = [change, ...parts]
    .filter((each) => !movesPlanOnly(each))
    .flatMap(({ tenantId }) => tenantId ?? []);
  if (tenantIds.length === 0) return;
  const [erased] = await tx.$queryRaw<{ id: string }[]>`
    SELECT tenant_id AS id FROM erasures WHERE tenant_id = ANY (${tenantIds}::text[]) LIMIT 1`;
  if (erased) throw new SluiceError("conflict", `The tenant ${erased.id} was erased, and cannot be changed.`);
}

/** A call may have been admitted just before the suspension reached Redis. */
async function isQuiet(tx: Transaction, tenantId: string): Promise<boolean> {
  const pending = await tx.publication.count({ where: { name: tenantDocument(tenantId), pending: true } });
  return pending === 0 && (await obstaclesOf(tx, tenantId)).length === 0;
}

async function advance(
  tx: Transaction,
  { tenantId, step, cursor }: ErasureRow,
): Promise<Partial<ErasureRow>> {
  if (!step && !(await isQuiet(tx, tenantId))) return { dueAt: new Date(Date.now() + SECOND_MS) };
  // Every step may be repeated, so one that a later version does not know begins anew.
  const name = step && STEPS.has(step) ? step : NAMES[0]!;
  await tx.$executeRaw`SELECT set_config('sluice.erasing', 'on', true)`;
  const more = await STEPS.get(name)!(tx, tenantId, name === step ? cursor : null);
  if (more) return { step: name, cursor: more === true ? null : more };
  const next = NAMES[NAMES.indexOf(name) + 1];
  if (next) return { step: next, cursor: null };
  const subject = `tenants/${tenantId}/erasure`;
  await writeAuditRows(tx, { actor: "system", action: "tenant.erased" }, [
    { subject, tenantId, before: null, after: { finished: true } },
  ]);
  return { finishedAt: new Date() };
}

/** One step of one erasure, which commits together with how far it came. Says whether more may be due. */
export async function advanceErasures(): Promise<boolean> {
  const due = { finishedAt: null, dueAt: { lte: new Date() } };
  const first = await db().erasure.findFirst({ where: due, orderBy: { dueAt: "asc" } });
  if (!first) return false;
  const where = { tenantId: first.tenantId };
  try {
    // That pool may wait for a round of proving to end.
    await booksDb().$transaction(async (tx) => {
      await lockAlone(tx, "erasures");
      const row = await tx.erasure.findFirst({ where: { ...due, ...where } });
      if (row) await tx.erasure.update({ where, data: { dueAt: new Date(), ...(await advance(tx, row)) } });
    });
    return true;
  } catch (error) {
    // The others go first meanwhile.
    await db().erasure.update({ where, data: { dueAt: new Date(Date.now() + MINUTE_MS) } });
    throw new Error(`The erasure of ${first.tenantId}: ${messageOf(error).trim()}`, { cause: error });
  }
}
