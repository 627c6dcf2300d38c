import { LISTED_TENANTS, type ProviderCapacity } from "@/lib/contracts/capacity";
import type { PublishedProvider } from "@/lib/contracts/documents";
import type { Ailment, GatewayReport, LiveBucket, LiveCapacity } from "@/lib/core/capacity";
import { PROVIDER_LIMIT_NAMES, type ProviderLimitName } from "@/lib/core/limits";
import { groupBy, totalOf } from "@/lib/core/lists";

export type LiveView = Pick<
  ProviderCapacity,
  "buckets" | "health" | "waiting" | "waitingCalls" | "longestWaitMs"
>;

/** Those that need the operator come first. */
const AILMENTS: Ailment[] = ["credential_refused", "exhausted", "failing"];

/** The percent of each limit that is reserved for a tenant or, under null, shared. */
function partsOf({ reserved }: PublishedProvider): Map<string | null, number> {
  const parts = new Map<string | null, number>(reserved.map(({ tenant, percent }) => [tenant, percent]));
  return parts.set(null, 100 - totalOf(reserved, ({ percent }) => percent));
}

/** The account's limit, or else the sum of its groups' and models'. A learnt one is told from its parts. */
export function ownedOf(
  name: ProviderLimitName,
  provider: PublishedProvider,
  buckets: LiveView["buckets"],
): number | null {
  const parts = partsOf(provider);
  const groups = groupBy(
    buckets.filter((bucket) => bucket.name === name),
    ({ group }) => group ?? "",
  );
  const wholes = [...groups].map(([group, known]) => {
    const percent = totalOf(known, ({ reservedFor }) => parts.get(reservedFor)!);
    const typed = provider.groups.find((each) => each.name === group)?.limits[name];
    return typed ?? Math.round((100 * totalOf(known, ({ limit }) => limit)) / percent);
  });
  return provider.limits[name] ?? (totalOf(wholes, (limit) => limit) || null);
}

/** Redis has a bucket only while it is in use. A typed limit without one is shown as empty. */
function bucketsOf(provider: PublishedProvider, all: LiveBucket[]): LiveView["buckets"] {
  const parts = partsOf(provider);
  const live = all.filter((bucket) => bucket.provider === provider.id && parts.has(bucket.reservedFor));
  const keyOf = ({ group, reservedFor, name }: LiveView["buckets"][number]): string =>
    JSON.stringify([group, reservedFor, name]);
  const liveKeys = new Set(live.map(keyOf));
  const idle = [{ name: null, limits: provider.limits }, ...provider.groups]
    .flatMap(({ name: group, limits }) =>
      PROVIDER_LIMIT_NAMES.filter((name) => limits[name]).flatMap((name) =>
        [...parts].map(([reservedFor, percent]) => {
          const limit = Math.ceil((limits[name]! * percent) / 100);
          return { name, group, reservedFor, limit, used: 0, source: "typed" as const };
        }),
      ),
    )
    .filter((bucket) => !liveKeys.has(keyOf(bucket)));
  return [...live, ...idle].sort(
    (a, b) =>
      (a.group ?? "").localeCompare(b.group ?? "") ||
      (a.reservedFor ?? "").localeCompare(b.reservedFor ?? "") ||
      PROVIDER_LIMIT_NAMES.indexOf(a.name) - PROVIDER_LIMIT_NAMES.indexOf(b.name),
  );
}

function healthOf(providerId: string, reports: GatewayReport[]): LiveView["health"] {
  const ailing = reports.flatMap(
    (report) => report.ailing.find(({ provider }) => provider === providerId) ?? [],
  );
  return {
    ailment: AILMENTS.find((ailment) => ailing.some((each) => each.ailment === ailment)) ?? null,
    probeInMs: ailing.length > 0 ? Math.min(...ailing.map(({ probeInMs }) => probeInMs)) : null,
    gateways: ailing.length,
  };
}

function linesOf(providerId: string, reports: GatewayReport[]): LiveView["waiting"] {
  const lines = reports.flatMap(({ waiting }) => waiting.filter(({ provider }) => provider === providerId));
  return [...groupBy(lines, ({ tenant, lane }) => `${tenant} ${lane}`).values()]
    .map((parts) => ({
      tenant: parts[0]!.tenant,
      lane: parts[0]!.lane,
      calls: totalOf(parts, ({ calls }) => calls),
      longestMs: Math.max(...parts.map(({ longestMs }) => longestMs)),
    }))
    .sort((a, b) => b.calls - a.calls || b.longestMs - a.longestMs);
}

/** One provider's part of what Redis mirrors and the gateways report. */
export function liveViewOf(provider: PublishedProvider, { buckets, reports }: LiveCapacity): LiveView {
  const lines = linesOf(provider.id, reports);
  return {
    buckets: bucketsOf(provider, buckets),
    health: healthOf(provider.id, reports),
    waiting: lines.slice(0, LISTED_TENANTS),
    waitingCalls: totalOf(lines, ({ calls }) => calls),
    longestWaitMs: lines.reduce((longest, { longestMs }) => Math.max(longest, longestMs), 0),
  };
}
