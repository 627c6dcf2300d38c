import { inputTokens, outputTokens } from "@/lib/core/usage";
import { isHit, type SettledCall } from "./settled-call";

export const LOST = "lost";
/** It used no tokens and was charged nothing, like a call that the provider refused. */
export const UNBILLED = "unbilled";
/** Ends the basis of a batch's line, which takes nothing from the limits of live calls. */
export const BATCH_MARK = " batch";

/** What calls were charged by. Rollups keep it beside the model, so that a period is explained without its calls. */
export interface Basis {
  model: string;
  /** Null for calls that were lost or unbilled. */
  rating: { rateId: number; markupPercent: string } | null;
  lost: boolean;
  estimated: boolean;
  overrun: boolean;
  /** Of the response cache. */
  hit: boolean;
  /** A hit on an answer that the tenant's own key gave. */
  ownHit: boolean;
}

/** Such as "12 25" or "12 25 estimated overrun": the version of the rates, the markup, and any marks. */
export function basisOf(call: SettledCall): string {
  if (call.status === "lost") return LOST;
  const batch = call.flags.includes("batch") ? BATCH_MARK : "";
  if (call.charge === "0" && inputTokens(call) + outputTokens(call) === 0 && !Number(call.observedCharge))
    return UNBILLED + batch;
  const marks = (call.estimated ? " estimated" : "") + (call.flags.includes("overrun") ? " overrun" : "");
  const hit = isHit(call) ? (call.flags.includes("own_key") ? " hit own" : " hit") : "";
  return `${call.rateId} ${call.markupPercent}${marks}${hit}${batch}`;
}

/** From a rollup's value, which is the model and then the basis. */
export function readBasis(value: string): Basis {
  const [model, first, markupPercent, ...marks] = value.split(" ");
  return {
    model: model!,
    rating: markupPercent && first !== UNBILLED ? { rateId: Number(first), markupPercent } : null,
    lost: first === LOST,
    estimated: marks.includes("estimated"),
    overrun: marks.includes("overrun"),
    hit: marks.includes("hit"),
    ownHit: marks.includes("own"),
  };
}
