import { setTimeout as sleep } from "node:timers/promises";
import { OneAtATime } from "@/lib/core/one-at-a-time";
import type { Refusal } from "@/lib/core/refusals";
import { settings } from "@/lib/core/settings";
import { NO_BYTES } from "@/lib/protocols/sse";
import type { CallRequest } from "@/lib/protocols/types";
import type { Call, Order } from "./call";
import { bodyTooLarge, tooManyWaiting, unavailable } from "./refusals";

// Until a call is admitted, no limit of its tenant's binds it. These bounds keep one tenant's
// large bodies from taking the process's memory or its event loop meanwhile.

/** Smaller bodies are bounded by their count: connections, and places in a line. */
const SMALL_BODY_BYTES = 64 * 1024;
const LEAST_SHARE_BYTES = 64 * 2 ** 20;
/** Forgetting a smaller one is not worth its time. */
const FORGOTTEN_BODY_BYTES = 2048;
export const PACED_BODY_BYTES = 512 * 1024;

const bytesByTenant = new Map<string, number>();
const heavyJobs = new OneAtATime();

/** Returns the new total. */
export function addTo(totals: Map<string, number>, tenantId: string, amount: number): number {
  const total = (totals.get(tenantId) ?? 0) + amount;
  if (total === 0) totals.delete(tenantId);
  else totals.set(tenantId, total);
  return total;
}

/** Counts an authenticated call as in flight, or sheds it before its body is read. */
export function countInFlight(call: Call, expectedBytes = 0): void {
  call.footprint?.enter(call.caller!.tenant.id, expectedBytes);
}

/** The length that the request states, if any. Throws if that is too large. */
function statedBytes(call: Call): number {
  const maxBytes = settings().SLUICE_MAX_BODY_BYTES;
  const bytes = Number(call.client.header("content-length")) || 0;
  if (bytes > maxBytes) throw bodyTooLarge(maxBytes);
  return bytes;
}

/** Reads the body, which counts against its tenant's share until `releaseBody`. */
export async function readBody(call: Call): Promise<Buffer> {
  countInFlight(call, statedBytes(call));
  let refusal: Refusal | undefined;
  const body = await call.client.readBody((bytes) => !(refusal = takeIn(call, bytes)));
  if (body) return body;
  throw refusal;
}

/** `bytes` have come so far. */
function takeIn(call: Call, bytes: number): Refusal | undefined {
  const maxBytes = settings().SLUICE_MAX_BODY_BYTES;
  if (bytes > maxBytes) return bodyTooLarge(maxBytes);
  call.footprint?.hold(bytes);
  if (call.footprint?.isOver) return unavailable("memory");
  if (bytes <= SMALL_BODY_BYTES) return undefined;
  const total = addTo(bytesByTenant, call.caller!.tenant.id, bytes - call.intakeBytes);
  call.intakeBytes = bytes;
  return total > Math.max(LEAST_SHARE_BYTES, 2 * maxBytes) ? tooManyWaiting() : undefined;
}

/** For a call whose answer has begun, so that it makes no other attempt. `sent` may be a translation. */
export function forgetBody(call: Call, order: Order, sent: CallRequest): void {
  if (order.body.length < FORGOTTEN_BODY_BYTES) return;
  order.request.forget?.();
  sent.forget?.();
  order.translations = undefined;
  order.body = NO_BYTES;
  call.footprint?.hold(0);
}

export function releaseBody(call: Call): void {
  if (call.intakeBytes > 0) addTo(bytesByTenant, call.caller!.tenant.id, -call.intakeBytes);
  call.intakeBytes = 0;
}

/** Runs a tenant's heavy jobs one at a time, and leaves the others as long a turn after each. */
export function inTurn<T>(call: Call, job: () => T | Promise<T>): Promise<T> {
  const tenantId = call.caller!.tenant.id;
  let startedAt = 0;
  const result = heavyJobs.run(tenantId, () => {
    startedAt = performance.now();
    call.throwIfLeft();
    return job();
  });
  void heavyJobs.run(tenantId, () => sleep(performance.now() - startedAt));
  return result;
}
