import { readLiveCapacity } from "@/lib/admission/capacity";
import { liveViewOf, ownedOf, type LiveView } from "@/lib/catalog/capacity/live";
import { publishedProvider } from "@/lib/catalog/providers";
import type { PublishedProvider } from "@/lib/contracts/documents";
import type { Ailment } from "@/lib/core/capacity";
import type { ProviderLimitName } from "@/lib/core/limits";
import { totalOf } from "@/lib/core/lists";
import { MINUTE_MS, startOfSpan } from "@/lib/core/time";
import type { ProviderMinute } from "@/lib/stores/generated/client";
import { redis } from "@/lib/stores/redis";
import { followFindings, percentOf, type Check } from "./rule";

const MINUTES = 5;
/** Levels rise and fall within a minute, and gateways probe a provider that they spare. */
const LEAST_EPISODE_MS = 10 * MINUTE_MS;
const PATH = "/capacity";

const AILMENTS: Record<Ailment, string> = {
  credential_refused: "It refuses its API key.",
  exhausted: "Its account is out of quota or credit.",
  failing: "Gateways are sparing it after repeated failures.",
};

interface Seen extends LiveView {
  provider: PublishedProvider;
  minutes: ProviderMinute[];
}

async function look({ tx, nowMs }: Check): Promise<Seen[]> {
  const live = await readLiveCapacity(await redis());
  const minutes = await tx.providerMinute.findMany({
    where: { minute: { gt: new Date(nowMs - MINUTES * MINUTE_MS) } },
  });
  return (await tx.provider.findMany()).map(publishedProvider).map((provider) => ({
    ...liveViewOf(provider, live),
    provider,
    minutes: minutes.filter((minute) => minute.provider === provider.id),
  }));
}

/** A bucket refills as it is drawn on, so steady use shows only in the last whole minute, and a burst only in its level. */
function fullest({ provider, buckets, minutes }: Seen, nowMs: number): { name: string; percent: number } {
  const shares = buckets.map(({ name, used, limit }) => ({
    name,
    percent: limit > 0 ? percentOf(used, limit) : 0,
  }));
  const last = minutes.find(({ minute }) => minute.getTime() === startOfSpan(nowMs, MINUTE_MS) - MINUTE_MS);
  if (last) {
    const uses: [ProviderLimitName, number | bigint][] = [
      ["rpm", last.attempts],
      ["inputTpm", last.input - (provider.vendor === "anthropic" ? last.cacheRead : 0n)],
      ["outputTpm", last.output],
      ["tpm", last.input + last.output],
    ];
    for (const [name, used] of uses)
      shares.push({ name, percent: percentOf(used, ownedOf(name, provider, buckets) ?? Infinity) });
  }
  return shares.sort((a, b) => b.percent - a.percent)[0] ?? { name: "", percent: 0 };
}

export async function checkProviderLimits(check: Check<"provider_near_limit">): Promise<void> {
  const findings = (await look(check)).map((seen) => {
    const { id } = seen.provider;
    const { name, percent } = fullest(seen, check.nowMs);
    return {
      key: id,
      fires: percent >= check.rule.percent,
      holds: percent >= 0.75 * check.rule.percent,
      title: `Provider ${id} is near its limit`,
      text: `${percent}% of its limit ${name} is in use. At the limit, calls wait or go to another route.`,
      path: PATH,
      facts: { provider: id, limit: name, percent },
    };
  });
  await followFindings(check, findings, LEAST_EPISODE_MS);
}

export async function checkProviderHealth(check: Check<"provider_failing">): Promise<void> {
  const findings = (await look(check)).map(({ provider: { id }, health: { ailment }, minutes }) => {
    const attempts = totalOf(minutes, (minute) => minute.attempts);
    const errors = totalOf(minutes, (minute) => minute.errors);
    const percent = percentOf(errors, attempts || 1);
    const needsOperator = ailment !== null && ailment !== "failing";
    return {
      key: id,
      fires: needsOperator || (attempts >= check.rule.calls && percent >= check.rule.percent),
      holds: ailment !== null || 2 * percent >= check.rule.percent,
      title: `Provider ${id} is failing`,
      text: `${ailment ? `${AILMENTS[ailment]} ` : ""}${errors} of ${attempts} attempts failed in the last ${MINUTES} minutes.`,
      path: PATH,
      facts: { provider: id, ailment, attempts, errors },
    };
  });
  await followFindings(check, findings, LEAST_EPISODE_MS);
}
