import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `condition` gives something truthy, and returns that. Throwing, as `expect` does, counts as not yet. */
export async function until<T>(condition: () => T | Promise<T>, timeoutMs = 30_000) {
  const startMs = Date.now();
  for (;;) {
    let cause;
    try {
      const value = await condition();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    const waitedMs = Date.now() - startMs;
    if (waitedMs > timeoutMs) throw new Error(`Waited ${timeoutMs} ms in vain for ${condition}`, { cause });
    // Most conditions ask the API, so a long wait at full speed would take CPU from what it waits for.
    await sleep(Math.min(200, 40 + waitedMs / 4));
  }
}
