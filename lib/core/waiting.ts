import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 25;

/** Polls `condition`, and says whether it held before the time ran out. */
export async function waitFor(
  condition: () => boolean | Promise<boolean>,
  limitMs = Infinity,
): Promise<boolean> {
  const deadline = performance.now() + limitMs;
  while (!(await condition())) {
    if (performance.now() >= deadline) return false;
    await sleep(POLL_MS);
  }
  return true;
}

/** Sleeps, and ends early, without an error, when `signal` aborts. */
export function rest(ms: number, signal?: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}

export interface Deferred<Value> {
  promise: Promise<Value>;
  resolve: (value: Value) => void;
}

/** `Promise.withResolvers`, which Node 20 lacks. */
export function deferred<Value = void>(): Deferred<Value> {
  let resolve!: Deferred<Value>["resolve"];
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}
