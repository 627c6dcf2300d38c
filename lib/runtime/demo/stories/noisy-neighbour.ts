import { HOUR_MS, MINUTE_MS, SECOND_MS } from "@/lib/core/time";
import { Dice } from "../dice";
import { HISTORY_DAYS } from "../stage";
import type { Story } from "../story";
import { NOISY, TENANTS } from "../tenants";
import { planCall, type PlannedCall } from "../traffic";

/** More than its provider has, so that fair share is what holds it back. */
const TERMS = {
  limits: { rpm: 600, concurrency: 400, inputTpm: 4_000_000, outputTpm: 1_000_000 },
  maxWaitMs: 3000,
};
const HOURS_BETWEEN_IMPORTS = 79;
const IMPORT_MS = 2 * MINUTE_MS;
const LIVE = { opening: 180, perSecond: 6, seconds: 25, pauseMs: 3 * HOUR_MS };

const tenant = TENANTS.find(({ id }) => id === NOISY)!;
const importsIn = (hourMs: number): boolean => (hourMs / HOUR_MS) % HOURS_BETWEEN_IMPORTS === 0;

function importCall(timeMs: number, dice: Dice): PlannedCall {
  return {
    ...planCall(tenant, timeMs, dice, "extract"),
    model: "gemini-3.8-flash",
    tags: ["extract", "import"],
  };
}

/** A tenant that now and then sends its whole catalogue at once. */
export const noisyNeighbour: Story = {
  events: (stage) => [
    {
      daysAgo: HISTORY_DAYS,
      happen: () => stage.putTenant(NOISY, TERMS),
    },
  ],
  calls: ({ startMs, dice }) =>
    Array.from({ length: importsIn(startMs) ? dice.count(dice.around(170, 0.2)) : 0 }, () => ({
      ...importCall(startMs + dice.next() * IMPORT_MS, dice),
      waitMs: Math.floor(dice.next() * TERMS.maxWaitMs),
    })),
  refusals: ({ startMs, dice }) =>
    importsIn(startMs)
      ? [
          { tenant: NOISY, timeMs: startMs, code: "capacity_exceeded", count: dice.count(dice.around(110)) },
          {
            tenant: NOISY,
            timeMs: startMs + MINUTE_MS,
            code: "rate_limit_exceeded",
            count: dice.count(dice.around(30)),
          },
        ]
      : [],
  async live({ send, pause }) {
    for (const dice = new Dice(NOISY); ; await pause(LIVE.pauseMs)) {
      for (let second = 0; second < LIVE.seconds; second++) {
        for (let sent = 0; sent < (second ? LIVE.perSecond : LIVE.opening); sent++)
          void send(importCall(Date.now(), dice));
        await pause(SECOND_MS);
      }
    }
  },
};
