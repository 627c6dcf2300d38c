import type { TokenPrices } from "@/lib/contracts/documents";
import { routes } from "@/lib/contracts/routes";
import { HOUR_MS, SECOND_MS, startOfSpan } from "@/lib/core/time";
import { NO_TOKENS } from "@/lib/core/usage";
import { changeException } from "@/lib/tenants/exceptions";
import { HISTORY_DAYS, type Stage } from "../stage";
import type { Hour, Story, StoryEvent } from "../story";
import { FLAGSHIP, TENANTS } from "../tenants";
import { planCall, type PlannedCall } from "../traffic";

// By the clock and not in a story's days, so that "the last 24 hours" shows each at every size.
const LEAK = { tenant: "dragon-daycare", key: "Old CI", hoursAgo: 9, hours: 3, callsPerHour: 60 };
const COLD_CACHE = { tenant: "moonbase-catering", hoursAgo: 22 };
const PRICE_RISE = { tenant: "atlantis-ferries", hoursAgo: 21 };
const INTRODUCTORY_RATES = {
  "claude-sonnet-5-5": { input: "0.8", cacheRead: "0.04", cacheWrite: "1", output: "4" },
  "gpt-6-sol": { input: "0.8", cacheRead: "0.08", cacheWrite: "1", output: "4" },
  "gemini-3.8-flash": { input: "0.6", cacheRead: "0.06", cacheWrite: "0.6", output: "3" },
};
const LOOP = {
  tenant: FLAGSHIP,
  endUser: "nightly-report",
  hoursAgo: 14,
  calls: 200,
  timeoutMs: 10 * SECOND_MS,
};

const hourAgo = (stage: Stage, hours: number): number =>
  startOfSpan(stage.state.originMs, HOUR_MS) - hours * HOUR_MS;

function agreeRates(stage: Stage, daysAgo: number, model: string, rates: TokenPrices | null): StoryEvent {
  const input = routes.changeException.body.parse({ model, rates });
  return {
    daysAgo,
    happen: () =>
      stage.change("admin", routes.changeException, (tx) => changeException(tx, PRICE_RISE.tenant, input)),
  };
}

function leakedCalls({ stage, startMs, dice }: Hour): PlannedCall[] {
  const sinceMs = startMs - hourAgo(stage, LEAK.hoursAgo);
  if (sinceMs < 0 || sinceMs >= LEAK.hours * HOUR_MS) return [];
  const tenant = TENANTS.find(({ id }) => id === LEAK.tenant)!;
  return Array.from({ length: LEAK.callsPerHour }, () => ({
    ...planCall(tenant, startMs + dice.next() * HOUR_MS, dice, "evals"),
    ...{ key: LEAK.key, model: "claude-opus-5-5", tags: [] },
    tokens: {
      ...NO_TOKENS,
      input: Math.ceil(dice.around(12_000)),
      output: Math.ceil(dice.around(2500, 0.3)),
    },
  }));
}

/** A job whose timeout is shorter than the answer takes. Each try is charged, and it tries again at once. */
function loopedCalls({ stage, startMs }: Hour): PlannedCall[] {
  if (startMs !== hourAgo(stage, LOOP.hoursAgo)) return [];
  return Array.from({ length: LOOP.calls }, (_, index) => ({
    timeMs: startMs + index * LOOP.timeoutMs,
    ...{
      tenant: LOOP.tenant,
      key: "Production",
      endUser: LOOP.endUser,
      model: "gpt-6-sol",
      tags: ["summary"],
    },
    tokens: { ...NO_TOKENS, input: 41_200, output: 1800 + (index % 7) * 40 },
    ...{
      stream: true,
      waitMs: 0,
      firstByteMs: 900,
      leftMs: LOOP.timeoutMs,
      latencyMs: 14_000 + (index % 7) * 280,
    },
  }));
}

/** Four tenants whose charge jumped in the last day, each for its own reason. */
export const plantedCauses: Story = {
  events: (stage) => [
    { daysAgo: 60, happen: () => stage.addKey(LEAK.tenant, LEAK.key) },
    ...Object.entries(INTRODUCTORY_RATES).flatMap(([model, rates]) => [
      agreeRates(stage, HISTORY_DAYS, model, rates),
      agreeRates(stage, stage.daysAgo(hourAgo(stage, PRICE_RISE.hoursAgo)), model, null),
    ]),
  ],
  calls: (hour) => [...leakedCalls(hour), ...loopedCalls(hour)],
  reshape({ tenant, timeMs, tokens }, _daysAgo, _dice, stage) {
    if (tenant !== COLD_CACHE.tenant || timeMs < hourAgo(stage, COLD_CACHE.hoursAgo)) return;
    tokens.input += tokens.cacheRead;
    tokens.cacheRead = 0;
  },
};
