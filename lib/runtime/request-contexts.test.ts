import { AsyncLocalStorage } from "node:async_hooks";
import { expect, test, vi } from "vitest";
import { restingBetween } from "./request-contexts";

test("a request keeps its context however long it takes, and contexts are turned off once none is open", async () => {
  vi.useFakeTimers();
  const storage = new AsyncLocalStorage();
  const disable = vi.spyOn(storage, "disable");
  const seen = [];
  const handle = restingBetween((name, work) =>
    storage.run(name, async () => {
      await work;
      seen.push(storage.getStore());
    }),
  );

  let finish;
  const slow = handle("slow", new Promise((resolve) => (finish = resolve)));
  await handle("quick", null);
  vi.advanceTimersByTime(60_000);
  expect(disable).not.toHaveBeenCalled();
  finish();
  await slow;
  vi.advanceTimersByTime(1000);
  expect(disable).toHaveBeenCalledOnce();

  await handle("later", null);
  expect(seen).toEqual(["quick", "slow", "later"]);
  vi.useRealTimers();
});
