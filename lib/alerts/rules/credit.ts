import { burnRateOf, daysLeft } from "@/lib/billing/forecast";
import { readMonthlyTerms } from "@/lib/billing/monthly";
import type { Money } from "@/lib/core/amounts";
import { formatDecimal, ONE } from "@/lib/core/money";
import { readAccounts } from "@/lib/ledger/accounts";
import { Prisma } from "@/lib/stores/generated/client";
import { raise } from "../notify";
import { firing, follow, type Check, type Wording } from "./rule";

/** Calls that are refused with less than this left, or a tenth of the last grant, have run out of credit. */
const CRUMBS = ONE;
/** Below this a day, days left are too erratic to go by. */
const LEAST_BURN_RATE = ONE;
const PATH = "/billing";

interface Standing {
  tenant_id: string;
  /** The balance and the credit limit together. */
  credit: bigint;
  credit_limit: bigint;
}

/** The tenants that are charged and have ever had credit. `usual` is how much they last got. */
const STANDINGS = Prisma.sql`(
  SELECT tenant_id, '' AS key, balance + terms.credit_limit AS credit, terms.credit_limit, granted_at,
    greatest(last.amount, terms.credit_limit) AS usual, CASE WHEN accounts.monthly_grant > 0 THEN renews_at END AS renews_at
  FROM accounts JOIN tenants ON tenants.id = tenant_id JOIN plans ON plans.id = plan_id
  CROSS JOIN LATERAL (
    SELECT (coalesce(tenants.credit_limit, plans.credit_limit, '0')::numeric * ${ONE})::bigint AS credit_limit) AS terms
  LEFT JOIN LATERAL (
    SELECT amount, created_at AS granted_at FROM grants
    WHERE tenant_id = accounts.tenant_id ORDER BY entry_seq DESC LIMIT 1) AS last ON true
  WHERE NOT coalesce(tenants.observe, plans.observe) AND NOT suspended AND (last.amount > 0 OR terms.credit_limit > 0)) AS standings`;

function whatIsLeft({ credit, credit_limit }: Standing, money: Money): string {
  const left = money.brief(credit > 0n ? credit : 0n);
  return credit_limit > 0n ? `The credit limit leaves ${left}` : `The balance is ${left}`;
}

function outOfCredit(standing: Standing, money: Money): Wording {
  return {
    audience: "both",
    title: "Out of credit",
    text: `${whatIsLeft(standing, money)}. Calls that need more are refused with 402 until credit is added.`,
    path: PATH,
    facts: { credit: formatDecimal(standing.credit) },
  };
}

export function checkOutOfCredit(check: Check<"out_of_credit">): Promise<void> {
  const readings = Prisma.sql`
    SELECT standings.*, credit <= 0 AS fires,
      credit <= (facts ->> 'credit')::numeric * ${ONE} AND NOT coalesce(granted_at > fired_at, false) AS holds
    FROM ${STANDINGS} LEFT JOIN (${firing(check.kind)}) AS firing USING (tenant_id)`;
  return follow<Standing>(check, readings, (standing) => outOfCredit(standing, check.money));
}

/** A call is held at its worst case, so most tenants are refused before their credit is quite gone. */
export async function checkRefusedCredit(
  { tx, kind, money }: Check<"out_of_credit">,
  tenantIds: string[],
): Promise<void> {
  const standings = await tx.$queryRaw<Standing[]>`
    SELECT * FROM ${STANDINGS} WHERE tenant_id = ANY (${tenantIds}::text[]) AND credit < greatest(${CRUMBS}, usual / 10)`;
  await raise(
    tx,
    standings.map((standing) => ({
      kind,
      tenantId: standing.tenant_id,
      key: "",
      ...outOfCredit(standing, money),
    })),
  );
}

function lasting(days: number | null): string {
  if (days === null) return "";
  const span = days < 1 ? "less than a day" : days < 1.5 ? "about a day" : `about ${Math.round(days)} days`;
  return `, which lasts ${span} at the recent pace`;
}

export function checkLowBalance(check: Check<"low_balance">): Promise<void> {
  const { tx, rule, nowMs } = check;
  // OFFSET 0 keeps Postgres from working out the burn rate once for each mention of it.
  const readings = Prisma.sql`
    SELECT *, credit < mark * 1.1 AS holds,
      credit > 0 AND credit < mark AND tenant_id NOT IN (SELECT tenant_id FROM (${firing("out_of_credit")}) AS dry) AS fires
    FROM (
      SELECT standings.*, burn_rate, coalesce(low_balance, greatest(
        usual * (${rule.percent}::numeric / 100),
        CASE WHEN burn_rate >= ${LEAST_BURN_RATE} THEN
          burn_rate * least(${rule.days}::numeric, extract(epoch FROM renews_at - ${new Date(nowMs)}::timestamptz) / 86400) END)) AS mark
      FROM ${STANDINGS} LEFT JOIN alert_choices USING (tenant_id),
        LATERAL (SELECT ${burnRateOf("standings.tenant_id", nowMs)} AS burn_rate OFFSET 0) AS burn) AS marked`;
  return follow<Standing & { burn_rate: bigint }>(check, readings, async (row) => {
    const [account] = await readAccounts(tx, [row.tenant_id]);
    const monthly = (await readMonthlyTerms(tx, [row.tenant_id])).get(row.tenant_id)!;
    const days = daysLeft(
      account!,
      { monthly, creditLimit: row.credit_limit, burnRate: row.burn_rate },
      nowMs,
    );
    return {
      audience: "both",
      title: "Low balance",
      text: `${whatIsLeft(row, check.money)}${lasting(days)}. Add credit to keep calls going.`,
      path: PATH,
      facts: { credit: formatDecimal(row.credit), daysLeft: days && Math.round(days * 10) / 10 },
    };
  });
}
