import { readPreferences } from "@/lib/catalog/preferences";
import { billingDetails } from "@/lib/contracts/payments";
import type { Figure, Statement, StatementLine } from "@/lib/contracts/statements";
import type { EntryKind } from "@/lib/core/entries";
import { formatDecimal, type Nanos } from "@/lib/core/money";
import type { Month } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { roundLines, roundToCent } from "./cents";
import { GRANT_LABELS, KINDS_IN_REPORTS, type Granted } from "./kinds";

interface Sum {
  period: string;
  kind: EntryKind;
  detail: string;
  amount: string;
  calls: number;
  inputTokens: number;
  outputTokens: number;
}

interface TenantRow {
  id: string;
  name: string | null;
  planId: string;
  details: unknown;
  opening: string;
  sums: Sum[] | null;
}

type Letterhead = Pick<Statement, "operator" | "creditUnit">;

export async function readLetterhead(tx: Transaction): Promise<Letterhead> {
  const { name } = await readPreferences(tx, "portal");
  return { operator: name, creditUnit: (await readPreferences(tx, "accounting")).creditUnit };
}

const COUNTRIES = new Intl.DisplayNames("en", { type: "region" });

export function recipientOf({
  id,
  name,
  details,
}: Pick<TenantRow, "id" | "name" | "details">): Statement["tenant"] {
  const { legalName, taxId, line1, line2, postalCode, city, state, country } = billingDetails.parse(
    details ?? {},
  );
  const town = [postalCode, city].filter(Boolean).join(" ");
  const address = [line1, line2, town, state, country && COUNTRIES.of(country)].flatMap((line) => line || []);
  return { id, name: legalName ?? name ?? id, address, taxId };
}

function figureOf(exact: Nanos, rounded = roundToCent(exact)): Figure {
  return { amount: formatDecimal(rounded), exact: formatDecimal(exact) };
}

function lineOf({ period, kind, detail, amount, ...counts }: Sum, rounded: Nanos): StatementLine {
  const section = KINDS_IN_REPORTS[kind].label;
  const model = (kind === "charge" && detail) || null;
  const grantKind = (kind === "grant" && (detail as Granted)) || null;
  const label = model ?? (grantKind ? GRANT_LABELS[grantKind] : section);
  const usage = model ? counts : { calls: null, inputTokens: null, outputTokens: null };
  return { kind, section, label, model, grantKind, period, ...usage, ...figureOf(BigInt(amount), rounded) };
}

/** Each tenant's statement as the summary has it now, without the time of its closing. */
export async function composeStatements(
  tx: Transaction,
  tenantIds: string[],
  month: Month,
  letterhead: Letterhead,
): Promise<{ planId: string; statement: Statement }[]> {
  const rows = await tx.$queryRaw<TenantRow[]>`
    SELECT id, name, plan_id AS "planId", (SELECT details FROM payers WHERE tenant_id = tenants.id),
      (SELECT coalesce(sum(amount), 0)::text FROM statement_sums WHERE tenant_id = id AND month < ${month.id}) AS opening,
      (SELECT json_agg(
          json_build_object('period', period, 'kind', kind, 'detail', detail, 'amount', amount::text,
            'calls', calls, 'inputTokens', input_tokens, 'outputTokens', output_tokens)
          ORDER BY array_position(${Object.keys(KINDS_IN_REPORTS)}::text[], kind), period DESC, abs(amount) DESC, detail)
        FROM statement_sums WHERE tenant_id = id AND month = ${month.id}) AS sums
    FROM tenants WHERE id = ANY (${tenantIds}::text[])`;
  return rows.map((row) => {
    const [opening, sums] = [BigInt(row.opening), row.sums ?? []];
    const amounts = sums.map(({ amount }) => BigInt(amount));
    const rounded = roundLines(opening, amounts);
    const statement = {
      month: month.id,
      startsAt: month.startsAt.toISOString(),
      endsAt: month.endsAt.toISOString(),
      timeZone: month.timeZone,
      closedAt: null,
      ...letterhead,
      tenant: recipientOf(row),
      opening: figureOf(opening),
      lines: sums.map((sum, index) => lineOf(sum, rounded[index]!)),
      closing: figureOf(amounts.reduce((sum, amount) => sum + amount, opening)),
    };
    return { planId: row.planId, statement };
  });
}

export function isBlank({ opening, lines }: Statement): boolean {
  return opening.amount === "0" && lines.length === 0;
}
