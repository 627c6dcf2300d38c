import { expect, test } from "vitest";
import { fitToFiles } from "@/lib/core/open-limits";
import { Lag } from "./lag";
import { Overload } from "./overload";

/** Opens calls until one is shed, and returns how many the tenant has then. */
function flood(overload, tenant, calls = Infinity) {
  const own = overload.of(tenant);
  while (own.calls < calls && !overload.causeToShed(own, 0)) overload.add(own, 1, 0);
  return own.calls;
}

test("floods that come one after another each leave room", () => {
  const overload = new Overload({ calls: 15_000, bytes: 1 }, { sustained: false });
  expect(["a", "b", "c", "d"].map((tenant) => flood(overload, tenant))).toEqual([12_000, 2400, 480, 96]);
  expect(flood(overload, "quiet", 5)).toBe(5);
});

test("one tenant's unread answers, however large, leave the others their fifth of memory", () => {
  const MB = 2 ** 20;
  const overload = new Overload({ calls: 15_000, bytes: 100 * MB }, { sustained: false });
  const [stalled, quiet] = [overload.of("stalled"), overload.of("quiet")];
  for (let count = 0; count < 300; count++) overload.add(stalled, 1, MB);
  expect(overload.causeToShed(stalled, 0)).toBe("memory");
  expect(overload.causeToShed(quiet, 16 * MB)).toBeUndefined();
  expect(overload.causeToShed(quiet, 17 * MB)).toBe("memory");
  overload.add(stalled, -300, -300 * MB);
  expect(overload.causeToShed(quiet, 80 * MB)).toBeUndefined();
  expect(overload.causeToShed(quiet, 81 * MB)).toBe("memory");
});

test("lag sheds the tenants that have the most, and nobody while few calls are open", () => {
  const lag = { sustained: true };
  const overload = new Overload({ calls: 15_000, bytes: 1 }, lag);
  expect(flood(overload, "busy")).toBe(129);
  expect(flood(overload, "quiet", 20)).toBe(20);
  expect(overload.causeToShed(overload.of("busy"), 0)).toBe("lag");
  lag.sustained = false;
  expect(flood(overload, "busy", 500)).toBe(500);
});

test("lag sheds no tenant while most requests come without a good key", () => {
  const overload = new Overload({ calls: 15_000, bytes: 1 }, { sustained: true });
  const arrive = (from, count) => Array.from({ length: count }, () => overload.noteRequest(from));
  arrive("tenant", 50_000);
  arrive("stranger", 5000);
  expect(flood(overload, "busy", 500)).toBe(500);
  arrive("tenant", 2000);
  expect(overload.causeToShed(overload.of("busy"), 0)).toBe("lag");
});

test.each([
  ["its own work, for seconds", Array(8).fill([500, 490]), true],
  ["one long stall", [[20_000, 20_000]], false],
  ["a machine that is busy with others", Array(50).fill([900, 60]), false],
  ["a full but prompt loop", Array(500).fill([230, 230]), false],
  ["lag that ended a second ago", [...Array(99).fill([500, 490]), ...Array(10).fill([100, 20])], false],
])("whether lag is sustained after %s", (_, ticks, sustained) => {
  const lag = new Lag(250);
  for (const [elapsedMs, workedMs] of ticks) lag.note(elapsedMs, workedMs);
  expect(lag.sustained).toBe(sustained);
});

test.each([1024, 20_000, 65_536, Infinity])("calls and connections fit in %d open files", (files) => {
  const { calls, connections } = fitToFiles({ calls: 15_000, connections: 20_000 }, files);
  expect(calls + connections).toBeLessThan(files);
  expect(calls).toBeLessThan(connections);
  expect(calls).toBeGreaterThanOrEqual(Math.min(15_000, files / 3));
});
