import { readTenantsMoney } from "@/lib/catalog/preferences";
import { BUILT_IN_KEYS } from "@/lib/contracts/documents";
import { TOKEN_TOTALS } from "@/lib/core/usage";
import type { Rate } from "@/lib/stores/generated/client";
import { reportsDb, withTenant } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";
import { readBasis, type Basis } from "@/lib/usage/basis";
import { allOf } from "@/lib/usage/series";
import { addUp, SPENDING, type Spending, type Sums } from "@/lib/usage/sums";
import { PROMPT } from "./causes";
import type { Pair, Periods } from "./periods";
import { readHours, readMovers, readTallies, type Hour } from "./tallies";
import { Words } from "./words";

/** Of keys, end users and hours. */
export const MOST_NAMED = 5;

const USE = [...SPENDING, ...TOKEN_TOTALS, "cacheSavings"] as const;
export type Use = Pick<Sums, (typeof USE)[number]>;

const REQUESTS = [...SPENDING, "errors", "tenant429s", "capacity429s"] as const;
export type Requests = Pick<Sums, (typeof REQUESTS)[number]>;

type Prompts = Pick<Sums, (typeof PROMPT)[number]>;

interface BasisTally extends Basis, Pair<Use> {
  /** Its name in the rollups. */
  value: string;
}

/** What is read once about a tenant's two periods, for every part of their explanation. */
export interface Inquiry {
  tenantId: string;
  periods: Periods;
  words: Words;
  bases: BasisTally[];
  rates: Map<number, Rate>;
  keys: Map<string, Pair<Spending>>;
  keyNames: Map<string, string>;
  /** Only those that changed most. */
  endUsers: Map<string, Pair<Spending>>;
  hours: Pair<Hour<Requests>[]>;
}

export function totalOf<Some extends Spending>(tallies: Pair<Some>[]): Pair<Some> {
  return { before: addUp(tallies.map(({ before }) => before)), now: addUp(tallies.map(({ now }) => now)) };
}

export const promptTokensIn = (sums: Prompts): bigint =>
  sums.input + sums.cacheRead + sums.cacheWrite + sums.cacheWriteLong;

/** Null without prompts. */
export function cacheHitShareIn(sums: Prompts): number | null {
  const prompt = promptTokensIn(sums);
  return prompt > 0n ? Number(sums.cacheRead) / Number(prompt) : null;
}

/** A model's calls on the tenant's own key are charged a fee, which is written as a markup below zero. */
export function productOf({ model, rating, hit, ownHit }: Basis): string {
  if (hit) return `${model}${ownHit ? " on your own key" : ""} from the response cache`;
  return rating?.markupPercent.startsWith("-") ? `${model} on your own key` : model;
}

export async function inquire(tenantId: string, periods: Periods): Promise<Inquiry> {
  const read = await withTenant(tenantId, async (tx) => {
    await requireTenant(tx, tenantId);
    const bases = await readTallies(tx, { tenantId, dimension: "basis" }, periods, USE);
    const keys = await readTallies(tx, { tenantId, dimension: "key" }, periods, SPENDING);
    const named = await tx.key.findMany({
      where: { id: { in: [...keys.keys()] } },
      select: { id: true, name: true },
    });
    return {
      bases: [...bases].map(([value, sums]) => ({ value, ...readBasis(value), ...sums })),
      keys,
      keyNames: new Map([...named, ...BUILT_IN_KEYS].map(({ id, name }) => [id, name])),
      endUsers: await readMovers(tx, { tenantId, dimension: "endUser" }, periods, MOST_NAMED),
      hours: {
        before: await readHours(tx, allOf(tenantId), periods, "before", REQUESTS),
        now: await readHours(tx, allOf(tenantId), periods, "now", REQUESTS),
      },
    };
  });
  // The models' rates and the preferences are the operator's, so the tenant's role cannot read them.
  const ids = read.bases.flatMap(({ rating }) => rating?.rateId ?? []);
  const rates = await reportsDb().rate.findMany({ where: { id: { in: ids } } });
  const words = new Words(await readTenantsMoney(reportsDb()), periods.zone);
  return { tenantId, periods, words, ...read, rates: new Map(rates.map((rate) => [rate.id, rate])) };
}
