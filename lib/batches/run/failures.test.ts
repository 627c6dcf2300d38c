import { expect, test, vi } from "vitest";
import { Failures } from "./failures";

const LINES = Array.from({ length: 100 }, (_, index) => index + 1);
const failAll = (failures: Failures, startMs: number) =>
  new Set(LINES.map((line) => failures.noteFailure(line, startMs)));

test("even a lone line waits until a probe has shown the route to be up", async () => {
  const failures = new Failures();
  expect([failures.noteFailure(1, 10), failures.noteFailure(1, 20)]).toEqual([true, true]);
  await failures.probeFor(1, async () => true);
  expect(failures.noteFailure(1, Date.now())).toBe(false);
});

test("lines wait through an outage, though calls from before it still succeed, and share one probe", async () => {
  const failures = new Failures();
  failAll(failures, 10);
  failures.noteSuccess(9);
  const probe = vi.fn(async () => false);
  await Promise.all(LINES.map((line) => failures.probeFor(line, probe)));
  expect(probe).toHaveBeenCalledOnce();
  expect(failAll(failures, Date.now())).toEqual(new Set([true]));
});

test("once a later call succeeds, the next call of each is its last, and no probe is needed", async () => {
  const failures = new Failures();
  failAll(failures, 10);
  failures.noteSuccess(11);
  const probe = vi.fn();
  await failures.probeFor(1, probe);
  expect(probe).not.toHaveBeenCalled();
  expect(failAll(failures, 20), "those that were under way").toEqual(new Set([true]));
  expect(failAll(failures, Date.now())).toEqual(new Set([false]));
});
