import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { markOf, tenantMark } from "@/lib/core/ids";
import { OwnedRefusal, Refusal } from "@/lib/core/refusals";
import { Call } from "./call";
import { RefusalCounter, SAMPLED } from "./refusal-counter";

afterEach(() => vi.useRealTimers());

const refused = fc.record({
  tenantId: fc.constantFrom("a", "b"),
  code: fc.constantFrom("invalid_api_key" as const, "tenant_suspended" as const),
  keyId: fc.nat(30).map(String),
});

test("every refusal is counted and marked, few are sampled, and every key is while there is room", () => {
  vi.useFakeTimers();
  fc.assert(
    fc.property(fc.array(refused, { maxLength: 300, size: "max" }), (refusals) => {
      const counter = new RefusalCounter("gateway");
      for (const { code, ...owner } of refusals) {
        const call = new Call({ header: () => undefined } as never, {} as never);
        counter.note(call, new OwnedRefusal(new Refusal(code, "No"), owner), true);
        expect(markOf(call.id)).toBe(tenantMark(owner.tenantId));
      }
      const tallies = counter.takeChanged();
      expect(tallies.reduce((sum, { count }) => sum + count, 0)).toBe(refusals.length);
      for (const { tenantId, code, samples } of tallies) {
        const keys = refusals.flatMap((each) =>
          each.tenantId === tenantId && each.code === code ? each.keyId : [],
        );
        const due = keys.filter((key, index) => index < SAMPLED.first || keys.indexOf(key) === index);
        expect(samples!.map(({ keyId }) => keyId)).toEqual(due.slice(0, SAMPLED.most));
      }
      expect(counter.takeChanged()).toEqual([]);
    }),
    { seed: 1, numRuns: 30 },
  );
});
