import { Check } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import { Amount } from "@/components/format/amounts";
import { formatMoney } from "@/components/format/money";
import { useMoney } from "@/components/format/use-money";
import { formatCompact, formatCount } from "@/components/format/numbers";
import { CLASS_LABELS } from "@/components/format/words";
import { FEE_UNITS, modeLabel, tierLabel } from "@/components/sheets/classes";
import { Card } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { Segmented } from "@/components/ui/segmented";
import { Faint } from "@/components/ui/text";
import type { CallDetail, Itemisation } from "@/lib/contracts/calls";

const SIDES = [
  { value: "charge", label: "Charge" },
  { value: "cost", label: "Cost" },
] as const;
type Side = (typeof SIDES)[number]["value"];

function LineRow({ line, side }: { line: Itemisation["lines"][number]; side: Side }): ReactNode {
  const { unitPrice, amount, tier, modes, timeOfDay, unpriced } = line[side]!;
  const money = useMoney();
  const perToken = money.unit !== null && !(line.class in FEE_UNITS);
  const reasons = [
    tier !== null && tierLabel(tier),
    ...modes.map(modeLabel),
    timeOfDay && `${timeOfDay} UTC`,
  ];
  return (
    <tr>
      <td>
        {CLASS_LABELS[line.class]}
        <p className="text-xs text-faint empty:hidden">{reasons.filter(Boolean).join(" · ")}</p>
        {unpriced && <p className="text-xs text-warn">No price of its own</p>}
      </td>
      <td>{formatCount(line.quantity)}</td>
      <td>
        <span className="whitespace-nowrap">
          <Faint>×</Faint> {perToken ? money.rate(unitPrice) : money.figure(unitPrice)}
        </span>{" "}
        <span className="text-xs whitespace-nowrap text-faint">
          / {perToken ? "token" : formatCompact(line.per)}
        </span>
      </td>
      <td>{money.figure(amount)}</td>
    </tr>
  );
}

function headingOf({ kind, model, free }: CallDetail["iterations"][number]): string {
  return [kind?.replaceAll("_", " "), model, free && "not billed"].filter(Boolean).join(" · ");
}

function LineTable({ call: { itemisation, iterations }, side }: { call: CallDetail; side: Side }): ReactNode {
  return (
    <table
      aria-label="Lines"
      className="w-full text-right tabular-nums [&_tr]:align-baseline [&_tr>*]:px-2 [&_tr>*]:py-2 [&_tr>*:first-child]:text-left sm:[&_tr>*]:px-4"
    >
      <thead className="bg-wash text-xs text-muted [&_th]:font-medium">
        <tr>
          <th>Item</th>
          <th>Quantity</th>
          <th>{side === "charge" ? "Rate" : "Price"}</th>
          <th>Amount</th>
        </tr>
      </thead>
      <tbody className="*:border-t">
        {iterations.map((iteration, index) => (
          <Fragment key={index}>
            {(iterations.length > 1 || headingOf(iteration)) && (
              <tr className="bg-wash text-xs text-muted">
                <th colSpan={4} scope="rowgroup" className="font-medium wrap-anywhere">
                  Iteration {index + 1} <Faint>{headingOf(iteration)}</Faint>
                </th>
              </tr>
            )}
            {itemisation.lines.map(
              (line) => line.iteration === index && <LineRow key={line.class} line={line} side={side} />,
            )}
          </Fragment>
        ))}
      </tbody>
      <tfoot className="border-t font-semibold">
        <tr>
          <th colSpan={3} scope="row" className="font-semibold">
            Total <Faint>rounded once</Faint>
          </th>
          <td>
            <Amount of={itemisation[side]!} />
          </td>
        </tr>
      </tfoot>
    </table>
  );
}

function basisOf(call: CallDetail, side: Side): string {
  if (call.hit)
    return side === "cost"
      ? "From the response cache"
      : `At ${call.hit.percent}% of the rates for a live call`;
  if (call.cost === undefined)
    return call.flags.includes("own_key") ? "At your fee for own keys" : "At your rates";
  if (call.flags.includes("own_key"))
    return side === "cost" ? "On the tenant's own account" : "At the plan's fee for own keys";
  if (side === "cost") return "At the route's prices";
  if (call.exception) return "At the tenant's exception, without markup";
  return call.markupPercent === "0"
    ? "At the model's rates"
    : `At the model's rates, with ${call.markupPercent}% markup`;
}

/** Quantity x rate = amount, as the API computed it anew from what the call stored. */
export function CallLines({ call }: { call: CallDetail }): ReactNode {
  const [side, setSide] = useState<Side>("charge");
  const { lines, matches, charge, cost } = call.itemisation;
  return (
    <div className="flex flex-col gap-2">
      {lines.length === 0 ? (
        <Card className="px-4 py-3 text-muted">Nothing billable was used.</Card>
      ) : (
        <>
          <div className="flex items-center justify-between gap-3">
            <p className="text-muted">{basisOf(call, side)}</p>
            {cost && <Segmented label="Itemise" value={side} options={SIDES} onChange={setSide} />}
          </div>
          <Card className="overflow-x-auto">
            <LineTable call={call} side={side} />
          </Card>
        </>
      )}
      {matches && (
        <p className="flex gap-1.5 text-xs text-faint">
          <Check className="mt-px size-3.5 shrink-0 text-good" /> Computed anew from the stored usage, this
          agrees with the books.
        </p>
      )}
      {matches === false && (
        <Notice tone="bad">
          Computed anew, the charge is <Amount of={charge} />
          {cost && ` and the cost ${formatMoney(cost)}`}. That disagrees with the books.
        </Notice>
      )}
    </div>
  );
}
