import { COUNTS } from "@/lib/contracts/corrections";
import { Prisma } from "@/lib/stores/generated/client";

const SUMS = [...COUNTS, "charged", "difference", "cost", "costChange"] as const;

/** The columns of `correction_effects` that add up, over pages and over tenants. */
export type Sums = Record<(typeof SUMS)[number], bigint>;

export function noSums(): Sums {
  return Object.fromEntries(SUMS.map((name) => [name, 0n])) as Sums;
}

export function eachSum(sql: (column: string, name: string) => string): Prisma.Sql {
  const columnOf = (name: string): string => name.replace(/[A-Z]/, (letter) => `_${letter.toLowerCase()}`);
  return Prisma.raw(SUMS.map((name) => sql(columnOf(name), name)).join(", "));
}
