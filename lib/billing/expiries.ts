import type { Redis } from "ioredis";
import { readBacklog } from "@/lib/admission/backlog";
import { tenantDocument } from "@/lib/contracts/documents";
import { SECOND_MS } from "@/lib/core/time";
import { lockAccounts, postEntries } from "@/lib/ledger/accounts";
import { markPending } from "@/lib/publishing/outbox";
import { db } from "@/lib/stores/postgres";

const PER_ROUND = 200;
/** A call's id has its gateway's time, which may be this far ahead of Redis's. */
const CLOCK_MARGIN_MS = 2 * SECOND_MS;

/**
 * Posts what is left of the grants that expired by `nowMs`, but for tenants whose `oldestCallMs` shows a
 * call that may still draw on them. Says whether more may be due.
 */
export async function expireGrants(nowMs: number, oldestCallMs: Map<string, number>): Promise<boolean> {
  const due = await db().$queryRaw<{ grantId: string; tenantId: string }[]>`
    SELECT grant_id AS "grantId", tenant_id AS "tenantId" FROM expiries
    LEFT JOIN jsonb_each(${JSON.stringify(Object.fromEntries(oldestCallMs))}::jsonb) AS oldest ON key = tenant_id
    WHERE expires_at <= ${new Date(nowMs)}
      AND (value IS NULL OR expires_at <= to_timestamp((value::float8 - ${CLOCK_MARGIN_MS}) / 1000))
    ORDER BY expires_at, grant_id LIMIT ${PER_ROUND}`;
  if (due.length === 0) return false;
  const tenantIds = [...new Set(due.map(({ tenantId }) => tenantId))];
  await db().$transaction(async (tx) => {
    const accounts = await lockAccounts(tx, tenantIds);
    for (const { grantId, tenantId } of due)
      accounts.find((each) => each.tenantId === tenantId)!.expire(grantId);
    await postEntries(tx, accounts);
    await tx.expiry.deleteMany({ where: { grantId: { in: due.map(({ grantId }) => grantId) } } });
    await markPending(tx, tenantIds.map(tenantDocument));
  });
  return due.length === PER_ROUND;
}

/** Admission has ignored these grants since they expired. The ledger follows once the calls before that are booked. */
export async function postExpiries(redis: Redis): Promise<boolean> {
  if (!(await db().expiry.findFirst({ where: { expiresAt: { lte: new Date() } } }))) return false;
  const backlog = await readBacklog(redis);
  return backlog !== null && expireGrants(backlog.nowMs, backlog.oldestCallMs);
}
