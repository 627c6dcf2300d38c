import { type Page, toPage } from "@/lib/contracts/pages";
import type { ObservedQuery, ObservedTenant, Replay, ReplayQuery } from "@/lib/contracts/quotas";
import { hasCredit } from "@/lib/contracts/tenants";
import type { Limits } from "@/lib/core/limits";
import { DAY_MS } from "@/lib/core/time";
import type { Transaction } from "@/lib/stores/postgres";
import { readMinutes, readPeaks, type TrafficPeaks } from "@/lib/usage/traffic";
import { readTenants } from "../tenants";
import { replayMinutes } from "./replay";

/** A call larger than a bucket can never pass, so a quiet week must not leave room for small calls only. */
const LEAST_TOKENS = 20_000;

const weekAgo = (): number => Date.now() - 7 * DAY_MS;

function asLimits(peaks: TrafficPeaks | undefined): Limits {
  if (!peaks) return {};
  const { minute, day } = peaks;
  return {
    rpm: minute.requests,
    inputTpm: minute.input,
    outputTpm: minute.output,
    rpd: day.requests,
    inputTpd: day.input,
    outputTpd: day.output,
  };
}

/** Each peak with its headroom, rounded up to two digits. */
function suggest(peaks: Limits, headroomPercent: number): Limits {
  const suggested = Object.entries(peaks)
    .filter(([, peak]) => peak > 0)
    .map(([name, peak]) => {
      const floor = name === "rpm" || name === "rpd" ? 1 : LEAST_TOKENS;
      const least = Math.max(floor, Math.ceil((peak * (100 + headroomPercent)) / 100));
      const step = 10 ** Math.max(0, String(least).length - 2);
      return [name, Math.ceil(least / step) * step];
    });
  return Object.fromEntries(suggested);
}

export async function getPeaks(tx: Transaction, tenantId: string): Promise<Limits> {
  return asLimits((await readPeaks(tx, [tenantId], weekAgo())).get(tenantId));
}

export async function getReplay(tx: Transaction, tenantId: string, query: ReplayQuery): Promise<Replay> {
  return replayMinutes(await readMinutes(tx, tenantId, weekAgo()), query);
}

export async function listObserved(tx: Transaction, query: ObservedQuery): Promise<Page<ObservedTenant>> {
  const where = {
    id: { gt: query.cursor },
    OR: [{ observe: true }, { observe: null, plan: { observe: true } }],
  };
  const tenants = await readTenants(tx, where, query.limit + 1);
  const traffic = await readPeaks(
    tx,
    tenants.map(({ id }) => id),
    weekAgo(),
  );
  const items = tenants.map(({ id, name, version, balance, terms }) => {
    const peaks = asLimits(traffic.get(id));
    return {
      id,
      name,
      version,
      balance,
      hasCredit: hasCredit(balance, terms.creditLimit),
      limits: terms.limits,
      peaks,
      suggested: suggest(peaks, query.headroomPercent),
    };
  });
  return toPage(items, query.limit, ({ id }) => id);
}
