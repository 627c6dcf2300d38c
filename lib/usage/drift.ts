import type { Calibration } from "@/lib/contracts/documents";
import type { DriftReport, DriftTotals } from "@/lib/contracts/drift";
import { timeOfCall } from "@/lib/core/ids";
import { DAY_MS, HOUR_MS, startOfSpan } from "@/lib/core/time";
import { inputTokens, outputTokens } from "@/lib/core/usage";
import type { Statements, Transaction } from "@/lib/stores/postgres";
import { windowOf } from "./window";
import type { SettledCall } from "./settled-call";

/** In a shorter prompt, the provider's framing outweighs the text. */
const SHORTEST_SAMPLE_TOKENS = 100;
const FEWEST_SAMPLES = 50;
/** So that one tenant's odd prompts cannot move everybody's estimates far. */
const MOST_FACTOR = 2;

const NO_DRIFT: DriftTotals = {
  calls: 0,
  estimatedInput: 0,
  actualInput: 0,
  estimatedOutput: 0,
  actualOutput: 0,
};

/** Adds up, by model and hour, the calls whose usage the provider reported. A tenant's own server could report anything. */
export async function recordDrift(tx: Statements, calls: SettledCall[]): Promise<void> {
  const rows = new Map<
    string,
    DriftTotals & Record<"hourMs" | "answers" | "samples" | "rough" | "actual", number> & { model: string }
  >();
  for (const call of calls) {
    const input = inputTokens(call);
    if (call.status !== "ok" || call.estimated || input === 0 || call.flags.includes("own_key")) continue;
    const { model, roughTextTokens: rough = 0 } = call;
    const hourMs = startOfSpan(timeOfCall(call.id), HOUR_MS);
    let row = rows.get(`${hourMs} ${model}`);
    if (!row)
      rows.set(
        `${hourMs} ${model}`,
        (row = { model, hourMs, ...NO_DRIFT, answers: 0, samples: 0, rough: 0, actual: 0 }),
      );
    row.calls++;
    row.estimatedInput += call.estimatedInputTokens;
    row.actualInput += input;
    row.estimatedOutput += call.estimatedOutputTokens;
    row.actualOutput += outputTokens(call);
    if (call.estimatedOutputTokens > 0) row.answers++;
    if (rough < SHORTEST_SAMPLE_TOKENS) continue;
    row.samples++;
    row.rough += rough;
    row.actual += Math.min(Math.max(input, Math.round(rough / MOST_FACTOR)), rough * MOST_FACTOR);
  }
  if (rows.size === 0) return;
  await tx.$executeRaw`
    INSERT INTO drift AS old (
      model, hour, calls, estimated_input, actual_input, estimated_output, actual_output,
      answers, text_samples, rough_text, actual_text)
    SELECT model, to_timestamp("hourMs" / 1000), calls, "estimatedInput", "actualInput", "estimatedOutput", "actualOutput",
      answers, samples, rough, actual
    FROM json_to_recordset(${JSON.stringify([...rows.values()])}::json) AS change(
      model text, "hourMs" bigint, calls int, "estimatedInput" bigint, "actualInput" bigint,
      "estimatedOutput" bigint, "actualOutput" bigint, answers int, samples int, rough bigint, actual bigint)
    ORDER BY 1, 2
    ON CONFLICT (model, hour) DO UPDATE SET
      calls = old.calls + excluded.calls,
      estimated_input = old.estimated_input + excluded.estimated_input,
      actual_input = old.actual_input + excluded.actual_input,
      estimated_output = old.estimated_output + excluded.estimated_output,
      actual_output = old.actual_output + excluded.actual_output,
      answers = old.answers + excluded.answers,
      text_samples = old.text_samples + excluded.text_samples,
      rough_text = old.rough_text + excluded.rough_text,
      actual_text = old.actual_text + excluded.actual_text`;
}

/** By model, from the last day's calls. A figure stays null until there are enough of them. */
export async function readCalibrations(tx: Statements): Promise<Record<string, Calibration>> {
  const rows = await tx.$queryRaw<(Calibration & { model: string })[]>`
    SELECT model,
      CASE WHEN sum(text_samples) >= ${FEWEST_SAMPLES} THEN round(sum(actual_text) / sum(rough_text), 3)::float END AS "textFactor",
      CASE WHEN sum(answers) >= ${FEWEST_SAMPLES} THEN ceil(sum(actual_output) / sum(answers))::float END AS "answerTokens"
    FROM drift WHERE hour > ${new Date(Date.now() - DAY_MS)} GROUP BY model`;
  return Object.fromEntries(rows.map(({ model, ...calibration }) => [model, calibration]));
}

export async function readDrift(
  tx: Transaction,
  model: string,
  range: DriftReport["range"],
): Promise<DriftReport> {
  const { fromMs, toMs, stepMs, steps } = windowOf(range);
  const rows = await tx.drift.findMany({
    where: { model, hour: { gte: new Date(fromMs), lt: new Date(toMs) } },
  });
  const points = Array.from({ length: steps }, (_, step) => ({
    start: new Date(fromMs + step * stepMs).toISOString(),
    ...NO_DRIFT,
  }));
  const totals = { ...NO_DRIFT };
  for (const row of rows) {
    const point = points[Math.floor((row.hour.getTime() - fromMs) / stepMs)]!;
    for (const name of Object.keys(NO_DRIFT) as (keyof DriftTotals)[]) {
      point[name] += Number(row[name]);
      totals[name] += Number(row[name]);
    }
  }
  const calibrations = new Map(Object.entries(await readCalibrations(tx)));
  return {
    range,
    stepMs,
    points,
    totals,
    calibration: calibrations.get(model) ?? { textFactor: null, answerTokens: null },
  };
}
