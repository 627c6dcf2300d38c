import type { Redis } from "ioredis";
import { BUCKET_NAMES, LIMIT_NAMES, type Limits } from "@/lib/core/limits";
import { keyScope, runScript, tenantScope } from "./scripts";

/** What the tenant's next call, or one key's, would find used of `limits`. A bucket without a limit counts nothing. */
export async function readLevels(
  redis: Redis,
  tenantId: string,
  limits: Limits,
  keyId?: string,
): Promise<Limits> {
  const levels = await runScript<number[]>(redis, "sluiceReadLevels", [
    keyId ? keyScope(keyId) : tenantScope(tenantId),
    JSON.stringify(BUCKET_NAMES.map((name) => limits[name] ?? 0)),
  ]);
  const counted = LIMIT_NAMES.map((name, index) => [name, levels[index]] as const);
  return Object.fromEntries(counted.filter(([name]) => name === "concurrency" || name in limits));
}
