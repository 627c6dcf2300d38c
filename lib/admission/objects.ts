import type { Redis } from "ioredis";
import { objectKey } from "@/lib/core/objects";
import type { SettledCall } from "@/lib/usage/settled-call";
import { KEY_PREFIX } from "./scripts";

/** For a parcel's receipt: each object's key and its tenant, in turn. Redis keeps them until the parcel is booked. */
export function objectsCreatedBy(calls: SettledCall[]): string[] {
  const pairs: string[] = [];
  for (const { created, provider, tenantId } of calls) {
    if (created) for (const name of created) pairs.push(objectKey(provider, name), tenantId);
  }
  return pairs;
}

/** For each object key, the tenant of the call that created it, if that call is still in the journal. */
export function unbookedOwners(redis: Redis, keys: string[]): Promise<(string | null)[]> {
  return redis.call("HMGET", [`${KEY_PREFIX}objects`, ...keys]) as Promise<(string | null)[]>;
}
