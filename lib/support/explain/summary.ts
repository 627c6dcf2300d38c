import type { Cause, PeriodExplanation } from "@/lib/contracts/explain";
import { abs, parseDecimal } from "@/lib/core/money";
import type { Inquiry } from "./inquiry";
import { count } from "./words";

/** For an amount that raised the charge, and for one that lowered it. */
const REASONS: Record<Cause, [string, string]> = {
  volume: ["more calls", "fewer calls"],
  modelMix: ["a shift to models whose calls cost more", "a shift to models whose calls cost less"],
  promptSize: ["longer prompts", "shorter prompts"],
  answerSize: ["longer answers", "shorter answers"],
  cacheHits: ["less saved by the cache", "more saved by the cache"],
  extras: [
    "more in fees and dearer tiers, such as long context",
    "less in fees and dearer tiers, such as long context",
  ],
  rates: ["higher rates", "lower rates"],
  observed: ["fewer calls being observed without charge", "more calls being observed without charge"],
};

/** A letter's worth of plain text. It holds nothing that the tenant may not see. */
export function summarise(
  { words, periods }: Inquiry,
  explanation: Omit<PeriodExplanation, "summary">,
): string {
  const { now, before, causes, findings, keys, timeZone } = explanation;
  const { brief } = words.money;
  const change = parseDecimal(explanation.change);
  const signed = (amount: bigint): string => `${amount < 0n ? "-" : "+"}${brief(abs(amount))}`;
  const difference =
    change === 0n ? "the same as" : `${brief(abs(change))} ${change > 0n ? "more" : "less"} than`;
  const opening =
    `The charge ${words.during(periods.now)} (${timeZone}) was ${brief(now.charge)} for ${count(now.calls, "call")}. ` +
    `That is ${difference} ${words.during(periods.before)}, when it was ${brief(before.charge)} for ${count(before.calls, "call")}.`;
  const reasons = causes
    .map(({ cause, amount }) => ({ cause, amount: parseDecimal(amount) }))
    .filter(({ amount }) => amount !== 0n)
    .sort((a, b) => Number(abs(b.amount) - abs(a.amount)))
    .map(({ cause, amount }) => `${signed(amount)} from ${REASONS[cause][amount > 0n ? 0 : 1]}`);
  const [key] = keys;
  return [
    opening,
    reasons.length > 0 &&
      [change === 0n ? "These offset each other:" : "The difference is made up of:", ...reasons].join("\n"),
    key && `The key that changed most is "${key.name}": ${signed(parseDecimal(key.change))}.`,
    ...findings.map(({ text }) => text),
  ]
    .filter(Boolean)
    .join("\n\n");
}
