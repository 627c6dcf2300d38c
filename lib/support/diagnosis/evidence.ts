import type { Redis } from "ioredis";
import type { RefusedCall } from "@/lib/contracts/support";
import { DOLLARS } from "@/lib/core/amounts";
import type { RefusalCode } from "@/lib/core/refusals";
import { MINUTE_MS } from "@/lib/core/time";
import type { Caller } from "@/lib/gateway/caller";
import { reportsDb, withTenant } from "@/lib/stores/postgres";
import { listRefusals } from "@/lib/usage/refusal-samples";

const RECENT_MS = 60 * MINUTE_MS;
const FRESH_MS = 5 * MINUTE_MS;
const MENDING = ["budget.", "boost.", "tenant.", "key."];
const MOST_NAMED = 5;

export interface Evidence {
  tenantId: string;
  /** The last hour's refusals, newest first. They say what the tenant asks for. */
  recent: RefusedCall[];
  /** Those of the last minutes that nothing can have mended since. They show shortfalls that a level does not. */
  fresh: RefusedCall[];
}

/** With the tenant as a gateway would see it now. */
export interface LiveEvidence extends Evidence {
  store: Redis;
  caller: Caller;
}

export async function gatherEvidence(tenantId: string): Promise<Evidence> {
  const since = new Date(Date.now() - FRESH_MS);
  const where = { tenantId, createdAt: { gt: since } };
  const OR = MENDING.map((startsWith) => ({ action: { startsWith } }));
  const [{ items }, ...changes] = await Promise.all([
    withTenant(tenantId, (tx) => listRefusals(tx, tenantId)),
    reportsDb().grant.aggregate({ where, _max: { createdAt: true } }),
    reportsDb().auditRow.aggregate({ where: { ...where, OR }, _max: { createdAt: true } }),
  ]);
  const after = (timeMs: number): RefusedCall[] => items.filter(({ at }) => Date.parse(at) > timeMs);
  const changedMs = Math.max(...changes.map(({ _max }) => (_max.createdAt ?? since).getTime()));
  return { tenantId, recent: after(Date.now() - RECENT_MS), fresh: after(changedMs) };
}

export function withCode(refusals: RefusedCall[], ...codes: RefusalCode[]): RefusedCall[] {
  return refusals.filter(({ code }) => codes.includes(code as RefusalCode));
}

export const inDollars = DOLLARS.exact;
export const fromNow = (ms: number): string => new Date(Date.now() + ms).toISOString();

export function named(names: string[]): string {
  const more = names.length - MOST_NAMED;
  return new Intl.ListFormat("en").format(more > 0 ? [...names.slice(0, MOST_NAMED), `${more} more`] : names);
}
