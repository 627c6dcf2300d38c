import { expect, test } from "vitest";
import { Failures } from "./failures";

const LINES = Array.from({ length: 100 }, (_, index) => index + 1);
const failAll = (failures: Failures, startMs: number) =>
  new Set(LINES.map((line) => failures.noteFailure(line, startMs)));

test("a line that fails alone gets one more call", () => {
  const failures = new Failures();
  expect([failures.noteFailure(1, 10), failures.noteFailure(1, 20)]).toEqual([true, false]);
});

test("lines wait through an outage, though calls from before it still succeed", () => {
  const failures = new Failures();
  failAll(failures, 10);
  failures.noteSuccess(0, 9);
  expect(failAll(failures, Date.now())).toEqual(new Set([true]));
});

test("once a later call succeeds, the next call of each is its last", () => {
  const failures = new Failures();
  failAll(failures, 10);
  failures.noteSuccess(101, 11);
  expect(failAll(failures, 20), "those that were under way").toEqual(new Set([true]));
  expect(failAll(failures, Date.now())).toEqual(new Set([false]));
});
