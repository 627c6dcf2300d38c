import { expect, test } from "vitest";
import { formatSpan, presetSpan } from "./spans";
import { stepLabel, timeTicks } from "./time-axis";
import { valueTicks } from "./value-axis";

const HOUR = 3_600_000;

test("presets follow the zone's own days across a change of clocks", () => {
  const now = Date.parse("2024-04-02T10:20:30Z");
  expect(presetSpan("7d", "Europe/Paris", now)).toEqual({
    from: "2024-03-26T23:00:00.000Z",
    to: "2024-04-02T10:21:00.000Z",
  });
  expect(presetSpan("last-month", "Europe/Paris", now)).toEqual({
    from: "2024-02-29T23:00:00.000Z",
    to: "2024-03-31T22:00:00.000Z",
  });
  expect(presetSpan("24h", "Asia/Kolkata", now).from).toBe("2024-04-01T10:30:00.000Z");
});

test("a span of whole days names its last day, and not the midnight after it", () => {
  const span = { from: "2024-03-01T05:00:00Z", to: "2024-03-02T05:00:00Z" };
  expect(formatSpan(span, "America/New_York")).toBe("Mar 1, 2024");
  expect(formatSpan(span, "UTC")).toBe("Mar 1, 2024, 05:00 – Mar 2, 2024, 05:00");
  expect(stepLabel({ start: span.from, end: span.to }, 24 * HOUR, "America/New_York")).toBe("Fri, Mar 1");
});

test("ticks lie on the zone's round hours, with the date at midnight", () => {
  const first = Date.parse("2024-03-01T10:30:00Z");
  const starts = Array.from({ length: 24 }, (_, hour) => new Date(first + hour * HOUR).toISOString());
  const { ticks, tickFormatter } = timeTicks(starts, HOUR, "Asia/Kolkata");
  expect(ticks.map(tickFormatter).join(" ")).toBe("18:00 21:00 Mar 2 03:00 06:00 09:00 12:00 15:00");
});

test("the value axis holds zero and ends just past the data", () => {
  expect(valueTicks(300, 410)).toEqual([0, 100, 200, 300, 400, 500]);
  expect(valueTicks(-0.15, 0.3)).toEqual([-0.2, -0.1, 0, 0.1, 0.2, 0.3]);
  expect(valueTicks(0, 0.000042)).toEqual([0, 0.00001, 0.00002, 0.00003, 0.00004, 0.00005]);
  expect(valueTicks(0, 2, true)).toEqual([0, 1, 2]);
});
