import { readLevels } from "@/lib/admission/levels";
import type { Blocker, RefusedCall } from "@/lib/contracts/support";
import { LIMIT_LABELS, LIMIT_NAMES, type LimitName, type Limits } from "@/lib/core/limits";
import { DAY_MS, MINUTE_MS } from "@/lib/core/time";
import type { Key } from "@/lib/stores/generated/client";
import { reportsDb } from "@/lib/stores/postgres";
import { fromNow, withCode, type LiveEvidence } from "./evidence";
import { keyName, liveKeys } from "./keys";

const MOST_KEYS_READ = 100;
/** The next call's size is unknown, so a bucket of tokens counts as empty with less than this part left. */
const TOKENS_NEEDED = 0.05;
const count = new Intl.NumberFormat("en").format;

/** When the limit has room again: null if nobody can say, undefined if it has room now. */
function roomAt(
  name: LimitName,
  limit: number,
  used: number,
  refused?: RefusedCall,
): string | null | undefined {
  if (name === "concurrency") return used >= limit ? null : undefined;
  if (refused?.retryAt && Date.parse(refused.retryAt) > Date.now() && 2 * used >= limit)
    return refused.retryAt;
  const excess = used + (name.startsWith("rp") ? 1 : limit * TOKENS_NEEDED) - limit;
  return excess > 0 ? fromNow((excess / limit) * (name.endsWith("m") ? MINUTE_MS : DAY_MS)) : undefined;
}

async function reached(
  { store, tenantId, fresh }: LiveEvidence,
  limits: Limits,
  key?: Key,
): Promise<Blocker[]> {
  const levels = await readLevels(store, tenantId, limits, key?.id);
  const refusals = withCode(fresh, "rate_limit_exceeded").filter((each) => !key || each.key === key.id);
  return LIMIT_NAMES.flatMap((name): Blocker[] => {
    const [limit, used = 0] = [limits[name], levels[name]];
    const refused = refusals.find(({ param }) => param === name);
    const until = limit ? roomAt(name, limit, used, refused) : undefined;
    if (until === undefined) return [];
    const frees = name === "concurrency" ? "A slot frees when a running call ends." : "It refills evenly.";
    return [
      {
        cause: key ? "key_limit" : "limit",
        stops: !key && used >= limit! ? "all" : "some",
        title: `${key ? `The key ${keyName(key)} is at` : "At"} its limit on ${LIMIT_LABELS[name]}`,
        detail: `${count(used)} of ${count(limit!)} are used. ${frees}`,
        remedy: key
          ? "The tenant can raise the key's own limit. A boost does not."
          : "A boost raises it for a while. For good, it needs a higher quota or plan.",
        until,
      },
    ];
  });
}

export async function limitBlockers(evidence: LiveEvidence): Promise<Blocker[]> {
  const keys = await reportsDb().key.findMany({
    where: { ...liveKeys(evidence.tenantId), NOT: { limits: { equals: {} } } },
    orderBy: { lastUsedAt: { sort: "desc", nulls: "last" } },
    take: MOST_KEYS_READ,
  });
  const all = await Promise.all([
    reached(evidence, evidence.caller.terms.limits),
    ...keys.map((key) => reached(evidence, key.limits as Limits, key)),
  ]);
  return all.flat();
}
