import { notify, type Notice } from "@/lib/alerts/notify";
import { readPreferences } from "@/lib/catalog/preferences";
import type { Statement } from "@/lib/contracts/statements";
import { moneyIn } from "@/lib/core/amounts";
import { formatMonth } from "@/lib/core/months";
import { DAY_MS, MINUTE_MS } from "@/lib/core/time";
import { rest } from "@/lib/core/waiting";
import type { Transaction } from "@/lib/stores/postgres";
import { sumAdjustments } from "../reports/adjustment-sums";
import { sumMargins } from "../reports/margin-sums";
import { composeStatements, isBlank, readLetterhead } from "./compose";
import { followZone, inTurn } from "./months";
import { advanceSummary } from "./summary";

const TENANTS_PER_PAGE = 200;
/** The longer it rests, the fewer times it reads the calls of the running quarter of an hour. */
const REST_PER_WORK = 30;
const LONGEST_REST_MS = 5 * MINUTE_MS;

/** The months that are past their grace period. After downtime they wait for their renewals and expiries. */
async function findDue(tx: Transaction, nowMs: number): Promise<string[]> {
  const { graceDays } = await readPreferences(tx, "accounting");
  const rows = await tx.$queryRaw<{ id: string }[]>`
    SELECT id FROM months
    WHERE closed_at IS NULL AND ends_at <= ${new Date(nowMs - graceDays * DAY_MS)}
      AND ends_at <= coalesce((SELECT min(renews_at) FROM accounts), 'infinity')
      AND ends_at < coalesce((SELECT min(expires_at) FROM expiries), 'infinity')`;
  return rows.map(({ id }) => id);
}

function noticeOf({ month, tenant, creditUnit, opening, closing }: Statement): Notice {
  const { exact } = moneyIn(creditUnit);
  return {
    kind: "statement",
    tenantId: tenant.id,
    key: month,
    audience: "tenant",
    title: `Your statement for ${formatMonth(month)} is ready`,
    text: `The month opened with a balance of ${exact(opening.amount)} and closed with ${exact(closing.amount)}.`,
    path: `/statements/${month}`,
    facts: { month, opening: opening.amount, closing: closing.amount },
  };
}

/** Says whether there may be more. */
async function issuePage(tx: Transaction): Promise<boolean> {
  const month = await tx.month.findFirst({ where: { issuedThrough: { not: null } }, orderBy: { id: "asc" } });
  if (!month) return false;
  const marks = await tx.summaryMark.findMany({
    where: { tenantId: { gt: month.issuedThrough! } },
    orderBy: { tenantId: "asc" },
    take: TENANTS_PER_PAGE,
  });
  const tenantIds = marks.map(({ tenantId }) => tenantId);
  const closedAt = month.closedAt!.toISOString();
  const data = (await composeStatements(tx, tenantIds, month, await readLetterhead(tx)))
    .filter(({ statement }) => !isBlank(statement))
    .map(({ planId, statement }) => {
      return { tenantId: statement.tenant.id, month: month.id, planId, document: { ...statement, closedAt } };
    });
  await tx.statement.createMany({ data });
  await notify(
    tx,
    data.map(({ document }) => noticeOf(document)),
  );
  await tx.month.update({
    where: { id: month.id },
    data: { issuedThrough: tenantIds[TENANTS_PER_PAGE - 1] ?? null },
  });
  return true;
}

/** Brings the summary up to date, closes the months that are due, and issues their statements. Returns how long the summing took. */
export async function closeMonths(nowMs: number, signal?: AbortSignal): Promise<number> {
  // Found before the summary advances, so that it has all that they waited for.
  const due = await inTurn(async (tx) => {
    await followZone(tx, nowMs);
    return findDue(tx, nowMs);
  });
  const startMs = performance.now();
  await advanceSummary(signal);
  await sumAdjustments(signal);
  await sumMargins(signal);
  const summingMs = performance.now() - startMs;
  if (due.length > 0 && !signal?.aborted) {
    const data = { closedAt: new Date(nowMs), issuedThrough: "" };
    await inTurn((tx) => tx.month.updateMany({ where: { id: { in: due }, closedAt: null }, data }));
  }
  while (!signal?.aborted && (await inTurn(issuePage)));
  return summingMs;
}

export async function closeAndRest(signal: AbortSignal): Promise<void> {
  const restMs = Math.min(REST_PER_WORK * (await closeMonths(Date.now(), signal)), LONGEST_REST_MS);
  await rest(restMs, signal);
}
