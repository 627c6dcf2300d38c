import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useForm, useWatch } from "react-hook-form";
import { Permitted } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { formatMoney } from "@/components/format/money";
import { countOf, NONE } from "@/components/format/numbers";
import { formatDate, formatUtcDate } from "@/components/format/times";
import { CLASS_LABELS } from "@/components/format/words";
import { CheckboxField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { modeLabel, routeLabel, tierLabel } from "@/components/sheets/classes";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Checkbox } from "@/components/ui/controls";
import { Notice } from "@/components/ui/notice";
import type { Difference } from "@/lib/contracts/catalogue";
import type { Output } from "@/lib/contracts/route";
import type { Routes } from "@/lib/contracts/routes";
import { SluiceError } from "@/lib/core/errors";
import type { UsageClass } from "@/lib/core/usage";

type Change = Difference["changes"][number];

/** ["modes", "tier:flex", "input"] is "Tier: flex · Input". */
function partsOf([step, name, ...rest]: string[]): string[] {
  if (step === undefined || step === "factor") return [];
  if (name === undefined) return [CLASS_LABELS[step as UsageClass]];
  const label = { longContext: tierLabel(Number(name)), modes: modeLabel(name), timeOfDay: `${name} UTC` }[
    step
  ];
  return [label ?? name, ...partsOf(rest)];
}

function figureOf({ path }: Change, value: string | null): string {
  if (value === null) return NONE;
  return path.at(-1) === "factor" ? `× ${value}` : formatMoney(value);
}

function DifferenceCard({ difference, name }: { difference: Difference; name: string }): ReactNode {
  const { model, route, setByHand, movesRates, changes } = difference;
  return (
    <section aria-label={`${model} on ${routeLabel(route)}`} className="overflow-hidden rounded-lg border">
      <header className="flex flex-wrap items-start gap-1 bg-wash px-3 py-2 *:first:mr-auto">
        <CheckboxField name={name} label={model} hint={routeLabel(route)} />
        {setByHand && <Badge>Set by hand</Badge>}
        {movesRates && <Badge tone="warn">Changes rates too</Badge>}
      </header>
      <table className="w-full border-t tabular-nums [&_td]:px-3 [&_td]:pb-1.5 [&_th]:px-3 [&_th]:py-1.5 [&_th]:font-medium">
        <thead className="text-right text-xs text-faint">
          <tr>
            <th className="text-left">Price</th>
            <th className="sm:w-28">Yours</th>
            <th className="sm:w-28">Catalogue</th>
          </tr>
        </thead>
        <tbody className="align-top">
          {changes.map((change) => (
            <tr key={`${change.effectiveFrom} ${change.path.join()}`}>
              <td>
                {partsOf(change.path).join(" · ")}{" "}
                {change.effectiveFrom && (
                  <span className="text-xs text-accent">from {formatDate(change.effectiveFrom)}</span>
                )}
              </td>
              <td className="text-right whitespace-nowrap text-muted">{figureOf(change, change.stored)}</td>
              <td className="text-right font-medium whitespace-nowrap">
                {figureOf(change, change.catalogue)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

interface ReviewProps {
  differences: Difference[];
  date: string;
  onClose: () => void;
}

function ReviewDialog({ differences, date, onClose }: ReviewProps): ReactNode {
  // Prices set by hand may be negotiated ones, so only a deliberate tick replaces them.
  const form = useForm({ defaultValues: { chosen: differences.map(({ setByHand }) => !setByHand) } });
  const ticks = useWatch({ control: form.control, name: "chosen" });
  const chosen = differences.filter((_, index) => ticks[index]).map(({ model, route }) => ({ model, route }));
  async function save(): Promise<unknown> {
    if (chosen.length === 0) throw new SluiceError("invalid_request", "Choose at least one route.");
    return api.acceptDifferences({ body: { differences: chosen } });
  }
  return (
    <FormDialog
      wide
      title="Differences from the catalogue"
      description={`Its data is of ${date}. Accepted prices bind the next call, and the old ones stay in the history.`}
      submitLabel={chosen.length > 0 ? `Accept ${countOf(chosen.length, "route")}` : "Accept"}
      done="Accepted the catalogue's prices"
      form={form}
      save={save}
      onClose={onClose}
    >
      <div className="flex flex-col gap-3">
        {differences.length > 1 && (
          <div className="px-[13px]">
            <Checkbox
              label="All routes"
              checked={chosen.length === differences.length}
              onChange={({ target }) =>
                form.setValue(
                  "chosen",
                  differences.map(() => target.checked),
                )
              }
            />
          </div>
        )}
        {differences.map((difference, index) => (
          <DifferenceCard key={index} difference={difference} name={`chosen.${index}`} />
        ))}
      </div>
    </FormDialog>
  );
}

export type Differences = Output<Routes["listDifferences"]>;

/** For every model, or for one. `initial` comes with the page, which the notice would otherwise push down. */
export function DifferencesNotice({ model, initial }: { model?: string; initial?: Differences }): ReactNode {
  const { data, error } = useQuery({
    queryKey: ["differences"],
    queryFn: () => api.listDifferences(),
    initialData: initial,
  });
  // The dialog keeps the list that it opened with, so a refresh cannot move its ticks to other routes.
  const [reviewed, review] = useState<Difference[]>();
  if (!data)
    return (
      error && <Notice tone="warn">Prices could not be compared with the catalogue. {error.message}</Notice>
    );
  const items = data.items.filter((difference) => !model || difference.model === model);
  const date = formatUtcDate(data.catalogue.date);
  return (
    <>
      {items.length > 0 && (
        <Notice
          tone={items.every(({ setByHand }) => setByHand) ? "neutral" : "accent"}
          action={
            <Permitted to="catalog:write">
              <Button className="h-7" onClick={() => review(items)}>
                Review
              </Button>
            </Permitted>
          }
        >
          The prices of {countOf(items.length, "route")} differ from the catalogue of {date}.
        </Notice>
      )}
      {reviewed && <ReviewDialog differences={reviewed} date={date} onClose={() => review(undefined)} />}
    </>
  );
}
