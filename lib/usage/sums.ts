import type { UsageSums, UsageTotals } from "@/lib/contracts/usage";
import { formatDecimal, type Nanos } from "@/lib/core/money";
import { TOKEN_TOTALS, type Tokens } from "@/lib/core/usage";
import { Prisma } from "@/lib/stores/generated/client";
import { percentilesOf } from "./histogram";
import { COLUMNS } from "./rollup-sql";

export type Sums = Record<keyof typeof COLUMNS, bigint>;
export type SumName = keyof Sums;

export const SUM_NAMES = Object.keys(COLUMNS) as SumName[];

/** Most reads need only these, and Postgres's time grows with each column that it adds up. */
export const SPENDING = ["calls", "charge", "observedCharge"] as const;
export type Spending = Pick<Sums, (typeof SPENDING)[number]>;

export function sumsOf<Name extends SumName>(
  names: readonly Name[],
  valueOf: (name: Name, index: number) => bigint,
): Pick<Sums, Name> {
  const sums = {} as Pick<Sums, Name>;
  names.forEach((name, index) => (sums[name] = valueOf(name, index)));
  return sums;
}

export const NOTHING: Sums = sumsOf(SUM_NAMES, () => 0n);

export function addUp<Part extends Partial<Sums>>(parts: Part[]): Part {
  return sumsOf(SUM_NAMES, (name) => parts.reduce((sum, part) => sum + (part[name] ?? 0n), 0n)) as Part;
}

/** A list with something for each of these sums, made from the name of its column. */
export function eachSum(names: readonly SumName[], sql = (column: string): string => column): Prisma.Sql {
  return Prisma.raw(names.map((name) => sql(COLUMNS[name])).join(", "));
}

/** From `concat_ws(' ', ...)`, since one text reaches us far sooner than as many numbers. Any missing from its end are 0. */
export function parseSums<Name extends SumName>(names: readonly Name[], text: string): Pick<Sums, Name> {
  const values = text.split(" ");
  return sumsOf(names, (_name, index) => BigInt(values[index] ?? 0));
}

/** What was charged, or would have been. */
export function spendOf({ charge, observedCharge }: Pick<Sums, "charge" | "observedCharge">): Nanos {
  return charge + observedCharge;
}

export function sumsView(sums: Sums): UsageSums {
  return {
    calls: Number(sums.calls),
    errors: Number(sums.errors),
    tokens: Object.fromEntries(TOKEN_TOTALS.map((name) => [name, Number(sums[name])])) as Tokens,
    cost: formatDecimal(sums.cost),
    charge: formatDecimal(sums.charge),
    margin: formatDecimal(sums.charge - sums.cost),
    observedCharge: formatDecimal(sums.observedCharge),
    cacheSavings: formatDecimal(sums.cacheSavings),
    hits: Number(sums.hits),
    hitSavings: formatDecimal(sums.hitSavings),
    tenant429s: Number(sums.tenant429s),
    capacity429s: Number(sums.capacity429s),
    provider429s: Number(sums.provider429s),
    wouldBeRefusals: Number(sums.wouldBeRefusals),
  };
}

export function totalsView(sums: Sums): UsageTotals {
  return {
    ...sumsView(sums),
    latencyMs: percentilesOf(sums.latency),
    firstTokenMs: percentilesOf(sums.firstToken),
    waitMs: percentilesOf(sums.wait),
  };
}
