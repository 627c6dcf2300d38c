import type { Nanos } from "@/lib/core/money";
import {
  inputTokens,
  isPlain,
  outputTokens,
  tokensOf,
  usageOf,
  type Mode,
  type Usage,
} from "@/lib/core/usage";
import { cacheSavingsOf } from "@/lib/pricing/cache-savings";
import type { Tariff } from "@/lib/pricing/tariff";
import type { Metering } from "@/lib/protocols/types";
import type { SettledCall } from "@/lib/usage/settled-call";
import { recordable } from "./objects/ownership";

/** What admission fixed about how a call will be charged. Plain data, so that a background call can keep it. */
export interface BillingTerms {
  startMs: number;
  observe: boolean;
  /** The rest is for an estimate, should the provider report no usage. */
  modes: Mode[];
  likelyInputTokens: number;
  mostOutputTokens: number | null;
}

/** What was reported stands, and an estimate of the work that was seen fills in what it lacks. */
function estimate(metering: Metering | null, terms: BillingTerms): Usage {
  const seen = Math.min(metering?.seenOutputTokens ?? 0, terms.mostOutputTokens ?? Infinity);
  const { iterations, modes } = metering?.usage ?? usageOf({}, terms.modes);
  const reported = tokensOf(iterations);
  const own = iterations.findLast((iteration) => !iteration.model);
  const counts = { ...own?.counts };
  if (inputTokens(reported) === 0) counts.input = terms.likelyInputTokens;
  counts.output = (counts.output ?? 0) + Math.max(0, seen - outputTokens(reported));
  return { iterations: [...iterations.filter((iteration) => iteration !== own), { ...own, counts }], modes };
}

/** Whether the provider was seen to do anything that it will bill. */
export function showsWork(metering: Metering | null): boolean {
  return metering !== null && (metering.complete || metering.usage !== null || metering.seenOutputTokens > 0);
}

/** Fills in the usage and the money of a call on which the provider worked. */
export function bill(
  call: SettledCall,
  metering: Metering | null,
  terms: BillingTerms,
  tariffs: { prices: Tariff; rates: Tariff },
  hold: Nanos,
): void {
  const exact = metering?.usageIsFinal ? metering.usage : null;
  const usage = exact ?? estimate(metering, terms);
  const cost = tariffs.prices.price(usage, terms.startMs);
  const charge = tariffs.rates.price(usage, terms.startMs);

  Object.assign(call, tokensOf(usage.iterations));
  call.estimated = !exact;
  call.usage = isPlain(usage) ? undefined : JSON.stringify(usage);
  call.rawUsage = metering?.rawUsage ?? undefined;
  call.created = recordable(metering?.created);
  call.cost = String(cost.amount);
  if (terms.observe) call.observedCharge = String(charge.amount);
  else call.charge = String(charge.amount);
  if (inputTokens(call) > call.input)
    call.cacheSavings = String(cacheSavingsOf(tariffs.rates, usage, terms.startMs, charge.amount));

  const { flags } = call;
  if (metering) flags.push(...metering.flags);
  if (!terms.observe && charge.amount > hold) flags.push("overrun");
  if ((cost.unpriced || charge.unpriced) && !flags.includes("unpriced_usage")) flags.push("unpriced_usage");
}
