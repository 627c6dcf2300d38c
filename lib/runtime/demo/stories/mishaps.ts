import { MODELS } from "../catalog";
import type { Story } from "../story";

/** Hours in which a provider was in trouble. */
const OUTAGES = [
  { provider: "anthropic", daysAgo: 44.8, days: 0.2, status: 529, code: "overloaded_error" },
  { provider: "openai-main", daysAgo: 16.8, days: 0.15, status: 503, code: "server_error" },
  { provider: "anthropic", daysAgo: 2.8, days: 0.12, status: 429, code: "rate_limit_error" },
];

/** The everyday errors, and a few outages. */
export const mishaps: Story = {
  reshape(call, daysAgo, dice) {
    const [provider] = MODELS[call.model].providers;
    const outage = OUTAGES.find(
      (each) => each.provider === provider && daysAgo < each.daysAgo && daysAgo > each.daysAgo - each.days,
    );
    if (outage) {
      call.firstByteMs *= 2;
      call.latencyMs *= 2;
      if (dice.chance(0.55)) call.refused = { status: outage.status, code: outage.code, failsOver: true };
    } else if (dice.chance(0.005)) call.refused = { status: 400, code: "invalid_request_error" };
    else if (dice.chance(0.004)) call.refused = { status: 429, code: "rate_limit_error", failsOver: true };
    else if (dice.chance(0.003)) call.refused = { status: 500, code: "api_error", failsOver: true };
    else call.breaksOff = call.stream && dice.chance(0.002);
  },
};
