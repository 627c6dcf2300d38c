import type { Money } from "@/lib/core/amounts";
import { spendUnder, type BudgetRule, type BudgetScope } from "@/lib/core/budgets";
import { timeOfCall } from "@/lib/core/ids";
import { formatDecimal, ONE, toJson, type Nanos } from "@/lib/core/money";
import type { Period } from "@/lib/core/periods";
import { DAY_MS } from "@/lib/core/time";
import { readAccounts } from "@/lib/ledger/accounts";
import { Prisma } from "@/lib/stores/generated/client";
import { raise, type Notice } from "../notify";
import { firing, follow, type Check } from "./rule";

/** How many keys, models or end users are named for one mark of one budget in a period. One more alert tells of the rest. */
const MOST_NAMED = 10;
const CROSSINGS_AT_ONCE = 1000;
const PATH = "/budgets";
const HOLDERS: Record<BudgetScope, string> = {
  tenant: "tenant",
  key: "key",
  model: "model",
  endUser: "end user",
};

interface Mark extends Period {
  tenantId: string;
  budget: BudgetRule;
  subject: string;
  percent: number;
  spent: Nanos;
}

type ThresholdCheck = Check<"budget_threshold">;

const groupOf = ({ budget, startMs, percent }: Mark): string =>
  `${budget.id} ${budget.amount} ${startMs} ${percent}`;
const whose = (per: BudgetScope, subject: string): string =>
  subject ? ` for the ${HOLDERS[per]} ${subject}` : "";

/** A mark that is not `named` stands for all that are left out. */
function noticeOf(mark: Mark, named: boolean, { brief }: Money): Notice {
  const { tenantId, budget, subject, percent, spent } = mark;
  const amount = BigInt(budget.amount);
  const refuses = budget.blocks && percent >= 100;
  const state = refuses && spent < amount ? "is refusing calls" : `has reached ${percent}%`;
  const others = `More than ${MOST_NAMED} have reached this mark this ${budget.period}, and no more are named.`;
  const sum = `${brief(spent)} of ${brief(amount)} is spent this ${budget.period}.`;
  const outcome = refuses
    ? ` Calls that do not fit get 402 until the ${budget.period} ends or the budget is raised.`
    : "";
  return {
    kind: "budget_threshold",
    tenantId,
    key: named ? `${groupOf(mark)} ${subject}` : groupOf(mark),
    audience: "both",
    title: `Budget ${budget.id} ${state}${named ? whose(budget.per, subject) : ` for more ${HOLDERS[budget.per]}s`}`,
    text: (named ? sum : others) + outcome,
    path: PATH,
    facts: {
      budget: budget.id,
      per: budget.per,
      subject: (named && subject) || null,
      percent,
      amount: formatDecimal(amount),
      spent: named ? formatDecimal(spent) : null,
      period: budget.period,
      endsAt: new Date(mark.endMs).toISOString(),
    },
  };
}

async function raiseMarks({ tx, kind, money }: ThresholdCheck, marks: Mark[]): Promise<void> {
  const tenantIds = [...new Set(marks.map(({ tenantId }) => tenantId))];
  const open = await tx.alert.findMany({
    where: { kind, tenantId: { in: tenantIds }, resolvedAt: null },
    select: { tenantId: true, key: true },
  });
  const named = new Map<string, Set<string>>();
  function subjectsOf(group: string): Set<string> {
    if (!named.has(group)) named.set(group, new Set());
    return named.get(group)!;
  }
  for (const { tenantId, key } of open) {
    const parts = key.split(" ");
    subjectsOf(`${tenantId} ${parts.slice(0, 4).join(" ")}`).add(parts.slice(4).join(" "));
  }
  const notices = marks.map((mark) => {
    const subjects = subjectsOf(`${mark.tenantId} ${groupOf(mark)}`);
    if (subjects.size < MOST_NAMED) subjects.add(mark.subject);
    return noticeOf(mark, subjects.has(mark.subject), money);
  });
  await raise(tx, notices);
}

/** Says whether more are waiting. While the rule is off, crossings are passed over. */
export async function takeCrossings(check: ThresholdCheck): Promise<boolean> {
  const taken = await check.tx.$queryRaw<(Omit<Mark, "budget"> & { budget: BudgetRule | null })[]>`
    WITH taken AS (
      UPDATE crossings SET alerted = true WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM crossings WHERE NOT alerted ORDER BY created_at LIMIT ${CROSSINGS_AT_ONCE}))
      RETURNING *)
    SELECT tenant_id AS "tenantId", subject, start_ms::float8 AS "startMs", end_ms::float8 AS "endMs", percent, spent, (
      SELECT rule FROM accounts, jsonb_array_elements(budgets -> 'rules') AS rule
      WHERE tenant_id = taken.tenant_id AND rule @> jsonb_build_object('id', budget_id, 'amount', amount::text) LIMIT 1) AS budget
    FROM taken ORDER BY created_at, percent`;
  if (check.rule.enabled)
    await raiseMarks(
      check,
      taken.filter((mark): mark is Mark => mark.budget !== null),
    );
  return taken.length === CROSSINGS_AT_ONCE;
}

/**
 * A call is held at its worst case, so a blocking budget refuses before it is quite spent. One oversized call
 * must not use up the period's alert, so a tenth of the budget at most, or a dollar, may be left.
 */
export async function checkRefusedBudgets(
  check: ThresholdCheck,
  tenantIds: string[],
  sinceId: string,
): Promise<void> {
  const accounts = await readAccounts(check.tx, tenantIds);
  const inForce = new Map(accounts.map(({ tenantId, budgets }) => [tenantId, budgets]));
  const samples = await check.tx.refusalSample.findMany({
    where: { tenantId: { in: tenantIds }, code: "budget_exceeded", id: { gt: sinceId } },
  });
  const refused = samples.flatMap(({ id, tenantId, param, keyId, model, endUser }) => {
    const budgets = inForce.get(tenantId);
    const spender = { tenantId, keyId: keyId!, model: model!, endUser: endUser ?? undefined };
    return (budgets?.rules ?? [])
      .filter((budget) => budget.id === param && budget.blocks && budget.alertAt.length > 0)
      .flatMap((budget) => {
        const spend = spendUnder(budget, budgets!.timeZone, spender, timeOfCall(id));
        return spend && spend.endMs > check.nowMs ? { ...spend, budget } : [];
      });
  });
  const marks = await check.tx.$queryRaw<Mark[]>`
    SELECT DISTINCT refused.*, coalesce(amount, 0) AS spent, 100 AS percent
    FROM json_to_recordset(${toJson(refused)}::json)
      AS refused("tenantId" text, budget jsonb, "startMs" float8, "endMs" float8, subject text)
    LEFT JOIN spends ON (tenant_id, per, start_ms, end_ms, spends.subject)
      = ("tenantId", budget ->> 'per', "startMs"::bigint, "endMs"::bigint, refused.subject)`;
  await raiseMarks(
    check,
    marks.filter(({ budget, spent }) => {
      const left = BigInt(budget.amount) - spent;
      return left < ONE || 10n * left <= BigInt(budget.amount);
    }),
  );
}

/** An episode ends with its period, or when its budget gets another amount or goes. */
export async function endThresholds({ tx, kind, nowMs }: ThresholdCheck): Promise<void> {
  // Without its crossings, a budget that is put back as it was alerts anew.
  await tx.$executeRaw`
    WITH ended AS (
      UPDATE alerts SET resolved_at = now() WHERE id = ANY (ARRAY(
        SELECT id FROM (${firing(kind)}) AS firing JOIN accounts USING (tenant_id)
        WHERE (facts ->> 'endsAt')::timestamptz <= ${new Date(nowMs)} OR NOT coalesce(
          budgets -> 'rules' @> jsonb_build_array(jsonb_build_object(
            'id', facts -> 'budget', 'amount', split_part(key, ' ', 2), 'period', facts -> 'period', 'per', facts -> 'per')), false)))
      RETURNING tenant_id, string_to_array(key, ' ') AS parts)
    DELETE FROM crossings USING ended
    WHERE (crossings.tenant_id, budget_id, amount, start_ms) = (ended.tenant_id, parts[1], parts[2]::bigint, parts[3]::bigint) AND alerted`;
}

/** For budgets with one spend. The pace means little before a fifth of the period has passed and a quarter is spent. */
export function checkForecasts(check: Check<"budget_forecast">): Promise<void> {
  const { brief } = check.money;
  const now = Prisma.sql`${check.nowMs}::bigint`;
  const readings = Prisma.sql`
    SELECT accounts.tenant_id, concat_ws(' ', id, budget.amount, start_ms) AS key, budget.*, subject, spends.amount AS spent,
      forecast, forecast >= budget.amount * 0.9 AS holds,
      forecast >= budget.amount * (${check.rule.percent}::numeric / 100) AND passed >= 0.2
        AND spends.amount >= budget.amount / 4 AND spends.amount < budget.amount * 0.9 AS fires
    FROM accounts, jsonb_to_recordset(budgets -> 'rules') AS budget(id text, amount bigint, period text, per text, "only" text, "alertAt" jsonb),
      LATERAL (
        SELECT * FROM spends
        WHERE (tenant_id, per, subject) = (accounts.tenant_id, budget.per, coalesce("only", '')) AND start_ms < ${now} AND end_ms > ${now}
          AND period = CASE round((end_ms - start_ms) / ${DAY_MS}::float8) WHEN 1 THEN 'day' WHEN 7 THEN 'week' ELSE 'month' END
        LIMIT 1) AS spends,
      LATERAL (SELECT (${now} - start_ms)::numeric / (end_ms - start_ms) AS passed) AS clock,
      LATERAL (SELECT least(spends.amount / passed, 1e18)::bigint AS forecast) AS pace
    WHERE "alertAt" <> '[]' AND (budget.per = 'tenant' OR "only" IS NOT NULL)`;
  type Row = Pick<BudgetRule, "id" | "period" | "per"> &
    Record<"amount" | "spent" | "forecast", Nanos> & { subject: string };
  return follow<Row>(check, readings, ({ id, period, per, subject, amount, spent, forecast }) => ({
    audience: "both",
    title: `Budget ${id} is on course to be passed${whose(per, subject)}`,
    text: `${brief(spent)} of ${brief(amount)} is spent. At this pace the ${period} comes to ${brief(forecast)}.`,
    path: PATH,
    facts: {
      budget: id,
      amount: formatDecimal(amount),
      spent: formatDecimal(spent),
      forecast: formatDecimal(forecast),
    },
  }));
}
