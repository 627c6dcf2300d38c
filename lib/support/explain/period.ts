import type { PriceSheet } from "@/lib/contracts/documents";
import {
  CAUSES,
  type ExplanationQuery,
  type ModelFigures,
  type Mover,
  type PeriodExplanation,
} from "@/lib/contracts/explain";
import { groupBy } from "@/lib/core/lists";
import { formatDecimal } from "@/lib/core/money";
import { NOTHING, type Spending } from "@/lib/usage/sums";
import { splitChange, type Lot } from "./causes";
import { findingsOf } from "./findings";
import {
  cacheHitShareIn,
  inquire,
  MOST_NAMED,
  productOf,
  promptTokensIn,
  totalOf,
  type Inquiry,
  type Use,
} from "./inquiry";
import { periodsOf, spanOf, type Pair } from "./periods";
import { summarise } from "./summary";
import { byMovement, changeIn, comparedView } from "./tallies";

function lotsOf({ bases, rates }: Inquiry, side: keyof Pair<Use>): Lot[] {
  return bases.flatMap((basis) => {
    const { rating, [side]: sums } = basis;
    if (!rating || sums.calls === 0n) return [];
    const sheet = rates.get(rating.rateId)!.sheet as unknown as PriceSheet;
    return { ...sums, product: productOf(basis), sheet, markupPercent: rating.markupPercent };
  });
}

function averagesOf(billed: Use): Omit<ModelFigures, "calls" | "spend"> {
  const each = (tokens: bigint): number | null =>
    billed.calls > 0n ? Math.round(Number(tokens) / Number(billed.calls)) : null;
  return {
    promptTokens: each(promptTokensIn(billed)),
    answerTokens: each(billed.output + billed.reasoning),
    cacheHitShare: cacheHitShareIn(billed),
  };
}

function modelsOf({ bases }: Inquiry): PeriodExplanation["models"] {
  return byMovement([...groupBy(bases, ({ model }) => model)], ([, tallies]) => totalOf(tallies)).map(
    ([model, tallies]) => {
      const { before, now, change } = comparedView(totalOf(tallies));
      const billed = totalOf(tallies.filter(({ rating }) => rating));
      return {
        model,
        change,
        before: { ...before, ...averagesOf(billed.before) },
        now: { ...now, ...averagesOf(billed.now) },
      };
    },
  );
}

function mostChanged<T>(items: T[], sumsIn: (item: T) => Pair<Spending>): T[] {
  return byMovement(items, sumsIn)
    .slice(0, MOST_NAMED)
    .filter((item) => changeIn(sumsIn(item)) !== 0n);
}

function moversOf(tallies: Map<string, Pair<Spending>>, names?: Map<string, string>): Mover[] {
  return mostChanged([...tallies], ([, sums]) => sums).map(([value, sums]) => ({
    value,
    name: names?.get(value) ?? value,
    ...comparedView(sums),
  }));
}

function hoursOf({ hours }: Inquiry): PeriodExplanation["hours"] {
  const paired = hours.now.map((hour, index) => ({
    hour,
    now: hour.sums,
    before: hours.before[index]?.sums ?? NOTHING,
  }));
  return mostChanged(paired, (pair) => pair).map((pair) => ({ ...spanOf(pair.hour), ...comparedView(pair) }));
}

/** `query` is as `explanationQuery` parses it. The answer has the operator's fields. */
export async function explainPeriod(tenantId: string, query: ExplanationQuery): Promise<PeriodExplanation> {
  const periods = periodsOf(query);
  const inquiry = await inquire(tenantId, periods);
  const total = totalOf(inquiry.bases);
  const sideOf = (side: keyof Pair<Use>): PeriodExplanation["now"] => ({
    ...spanOf(periods[side]),
    calls: Number(total[side].calls),
    charge: formatDecimal(total[side].charge),
  });
  const causes = splitChange({ before: lotsOf(inquiry, "before"), now: lotsOf(inquiry, "now") });
  const explanation = {
    tenant: tenantId,
    timeZone: query.timeZone,
    now: sideOf("now"),
    before: sideOf("before"),
    change: formatDecimal(total.now.charge - total.before.charge),
    causes: CAUSES.map((cause) => ({ cause, amount: formatDecimal(causes[cause]) })),
    findings: await findingsOf(inquiry),
    models: modelsOf(inquiry),
    keys: moversOf(inquiry.keys, inquiry.keyNames),
    endUsers: moversOf(inquiry.endUsers),
    hours: hoursOf(inquiry),
  };
  return { ...explanation, summary: summarise(inquiry, explanation) };
}
