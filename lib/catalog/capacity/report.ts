import { readLiveCapacity } from "@/lib/admission/capacity";
import { USER_MINUTES, type Capacity, type ProviderCapacity, type Quota } from "@/lib/contracts/capacity";
import type { PublishedProvider } from "@/lib/contracts/documents";
import type { LiveCapacity } from "@/lib/core/capacity";
import { messageOf, SluiceError } from "@/lib/core/errors";
import { PROVIDER_LIMIT_NAMES, type ProviderLimitName } from "@/lib/core/limits";
import { groupBy, totalOf } from "@/lib/core/lists";
import { log } from "@/lib/core/log";
import type { Transaction } from "@/lib/stores/postgres";
import { redis } from "@/lib/stores/redis";
import { readMinutes, readPeaks, readUsers, type Peaks } from "@/lib/usage/provider-rollups";
import { windowOf } from "@/lib/usage/window";
import { publishedProvider } from "../providers";
import { liveViewOf, ownedOf, type LiveView } from "./live";
import { readCustomers, type Cohort } from "./sold";

const IDLE_MINUTE = { attempts: 0, provider429s: 0, errors: 0, inputTokens: 0, outputTokens: 0 };

async function readLive(): Promise<LiveCapacity> {
  try {
    return await readLiveCapacity(await redis());
  } catch (error) {
    log.warn({ cause: messageOf(error) }, "The providers' levels could not be read");
    throw new SluiceError(
      "unavailable",
      "Redis is away, so the providers' levels are unknown. Try again shortly.",
    );
  }
}

function peakOf(
  name: ProviderLimitName,
  { vendor }: PublishedProvider,
  peaks: Peaks | undefined,
): number | null {
  const measures: Partial<Record<ProviderLimitName, keyof Peaks>> = {
    rpm: "requests",
    // Anthropic's limits leave out cache reads.
    inputTpm: vendor === "anthropic" ? "uncachedInput" : "input",
    outputTpm: "output",
    tpm: "tokens",
  };
  const measure = measures[name];
  return measure ? (peaks?.[measure] ?? 0) : null;
}

function quotasOf(
  provider: PublishedProvider,
  buckets: LiveView["buckets"],
  customers: Cohort[],
  [day, week]: (Peaks | undefined)[],
): Quota[] {
  return PROVIDER_LIMIT_NAMES.map((name) => {
    const owned = ownedOf(name, provider, buckets);
    const [peakDay, peakWeek] = [peakOf(name, provider, day), peakOf(name, provider, week)];
    const headroom = (peak: number | null): number | null =>
      owned === null || peak === null ? null : owned - peak;
    return {
      name,
      owned,
      sold: totalOf(customers, ({ limits }) => limits[name][0] ?? 0),
      unlimitedTenants: totalOf(customers, ({ tenants, limits }) => tenants - limits[name][1]),
      peakDay,
      peakWeek,
      headroomDay: headroom(peakDay),
      headroomWeek: headroom(peakWeek),
    };
  });
}

export async function readCapacity(tx: Transaction): Promise<Capacity> {
  const providers = (await tx.provider.findMany({ orderBy: { id: "asc" } })).map(publishedProvider);
  const { fromMs, stepMs, steps } = windowOf("1h");
  const [live, customers, users, minutes, ...peaks] = await Promise.all([
    readLive(),
    readCustomers(tx, providers),
    readUsers(tx),
    readMinutes(tx, fromMs),
    readPeaks(tx, 1),
    readPeaks(tx, 7),
  ]);
  const minutesOf = groupBy(minutes, ({ provider }) => provider);

  function capacityOf(provider: PublishedProvider): ProviderCapacity {
    const { id, vendor, region, tenant } = provider;
    const view = liveViewOf(provider, live);
    const cohorts = customers.get(id)!;
    const points = Array.from({ length: steps }, (_, step) => fromMs + step * stepMs).map((startMs) => ({
      ...(minutesOf.get(id)?.find(({ minuteMs }) => minuteMs === startMs) ?? IDLE_MINUTE),
      start: new Date(startMs).toISOString(),
    }));
    const recent = (name: keyof typeof IDLE_MINUTE): number =>
      totalOf(points.slice(-USER_MINUTES), (point) => point[name]);
    return {
      ...{ id, vendor, region, tenant, ...view, points },
      users: users.filter((user) => user.provider === id),
      recent: {
        attempts: recent("attempts"),
        inputTokens: recent("inputTokens"),
        outputTokens: recent("outputTokens"),
      },
      tenantCount: totalOf(cohorts, ({ tenants }) => tenants),
      quotas: quotasOf(
        provider,
        view.buckets,
        cohorts,
        peaks.map((rows) => rows.find((row) => row.provider === id)),
      ),
    };
  }
  return { providers: providers.map(capacityOf) };
}
