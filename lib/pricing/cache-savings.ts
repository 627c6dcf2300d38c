import type { Nanos } from "@/lib/core/money";
import type { Counts, Usage, UsageClass } from "@/lib/core/usage";
import type { Tariff } from "./tariff";

const WITHOUT_CACHE: Partial<Record<UsageClass, UsageClass>> = {
  cacheRead: "input",
  cacheWrite: "input",
  cacheWriteLong: "input",
  audioCacheRead: "audioInput",
  imageCacheRead: "imageInput",
};

function uncached(counts: Counts): Counts {
  const plain: Counts = {};
  for (const [name, count] of Object.entries(counts) as [UsageClass, number | undefined][]) {
    const to = WITHOUT_CACHE[name] ?? name;
    plain[to] = (plain[to] ?? 0) + (count ?? 0);
  }
  return plain;
}

/** How much more than `amount` the call would have come to as plain input. Writing to a cache can make it negative. */
export function cacheSavingsOf(rates: Tariff, usage: Usage, startMs: number, amount: Nanos): Nanos {
  const iterations = usage.iterations.map((iteration) => ({
    ...iteration,
    counts: uncached(iteration.counts),
  }));
  return rates.price({ ...usage, iterations }, startMs).amount - amount;
}
