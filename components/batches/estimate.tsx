import type { ReactNode } from "react";
import { useFormContext, useWatch } from "react-hook-form";
import { countOf, formatCompact, formatCount } from "@/components/format/numbers";
import { useMoney } from "@/components/format/use-money";
import { type Column, DataTable } from "@/components/ui/data-table";
import { Notice } from "@/components/ui/notice";
import type { BatchEstimate } from "@/lib/contracts/batches";
import { ProblemList } from "./parts";

export type Speed = "withinDay" | "sooner";

const COLUMNS: Column<BatchEstimate["models"][number]>[] = [
  { header: "Model", cell: ({ model }) => model },
  { header: "Lines", width: "w-20", kind: "number", cell: ({ lines }) => formatCount(lines) },
  {
    header: "Input tokens",
    width: "w-28",
    from: "sm",
    kind: "number",
    cell: ({ inputTokens }) => formatCompact(inputTokens),
  },
  {
    header: "Output tokens",
    width: "w-30",
    from: "sm",
    kind: "number",
    cell: ({ outputTokens }) => formatCompact(outputTokens),
  },
];

interface ChoiceProps {
  speed: Speed;
  label: string;
  hint: string;
  estimate: BatchEstimate;
}

function Choice({ speed, label, hint, estimate }: ChoiceProps): ReactNode {
  const { brief } = useMoney();
  const { likely, most } = estimate[speed];
  return (
    <label className="flex cursor-pointer items-start gap-2.5 rounded-lg border p-3 hover:bg-wash has-checked:border-accent has-checked:bg-accent/6">
      <input
        type="radio"
        value={speed}
        className="mt-1 accent-action"
        {...useFormContext().register("speed")}
      />
      <span className="flex min-w-0 flex-col">
        <span className="font-medium">{label}</span>
        <span className="text-xs text-muted">{hint}</span>
        <span className="mt-2 text-base font-semibold tabular-nums">About {brief(likely)}</span>
        <span className="text-xs text-muted tabular-nums">At most {brief(most)}</span>
      </span>
    </label>
  );
}

function Coverage({ estimate }: { estimate: BatchEstimate }): ReactNode {
  const speed: Speed = useWatch({ name: "speed" });
  const { brief } = useMoney();
  const credit = `The ${estimate.spendable ? `${brief(estimate.spendable)} of ` : ""}spendable credit`;
  const pausing = "the batch pauses, and resumes after a top-up.";
  const { covered } = estimate[speed];
  if (estimate.observe) return <Notice>Calls are only observed for now, so nothing is charged.</Notice>;
  return (
    <Notice tone={covered === "no" ? "warn" : "neutral"}>
      {covered === "surely" && `${credit} covers it.`}
      {covered === "likely" && `${credit} covers the likely charge. If it runs out, ${pausing}`}
      {covered === "no" && `${credit} is probably too little. When it runs out, ${pausing}`}
    </Notice>
  );
}

function pricesOf({ models }: BatchEstimate): string {
  const cheaper = models.filter(({ batchPrices }) => batchPrices).length;
  if (cheaper === 0) return "No batch rates here, so it starts at once too";
  return cheaper === models.length ? "At batch rates" : "At batch rates, where a model has them";
}

export function Estimate({ estimate }: { estimate: BatchEstimate }): ReactNode {
  const { badLines, refusals, models, lines, quotedLines } = estimate;
  if (badLines.length > 0) {
    return (
      <Notice tone="bad">
        This file cannot run. Correct it, and choose it again.
        <ProblemList problems={badLines} />
      </Notice>
    );
  }
  return (
    <>
      {refusals.length > 0 && (
        <Notice tone="warn">
          Lines like these will end in an error, at no charge. They are left out of the estimate.
          <ProblemList problems={refusals} />
        </Notice>
      )}
      {models.length > 0 && (
        <>
          <DataTable
            label="Models"
            columns={COLUMNS}
            query={{ data: { items: models } }}
            rowKey={({ model }) => model}
            empty={null}
          />
          <div role="radiogroup" aria-label="Speed" className="grid gap-3 sm:grid-cols-2">
            <Choice speed="withinDay" label="Within 24 hours" hint={pricesOf(estimate)} estimate={estimate} />
            <Choice
              speed="sooner"
              label="Sooner"
              hint="Starts at once, at ordinary rates"
              estimate={estimate}
            />
          </div>
          <Coverage estimate={estimate} />
          <p className="text-xs text-faint">
            {quotedLines < lines &&
              `Estimated from a sample of ${formatCount(quotedLines)} of the ${countOf(lines, "line")}. `}
            Tokens are estimates, and each line is charged for what it uses. &ldquo;At most&rdquo; has every
            answer reach its cap.
          </p>
        </>
      )}
    </>
  );
}
