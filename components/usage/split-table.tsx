import type { ReactNode } from "react";
import { type Colour, paint, Swatch } from "@/components/charts/series";
import { Amount } from "@/components/format/amounts";
import { formatShare, NONE } from "@/components/format/numbers";
import { useMoney } from "@/components/format/use-money";
import { type Column, DataTable, NoRows, RowButton } from "@/components/ui/data-table";
import { Faint } from "@/components/ui/text";
import type { UsageGroup, UsageRanking, UsageSplit } from "@/lib/contracts/usage";
import { amount, type Figure, FIGURES } from "./figures";
import { SPLIT_LABELS, useScope } from "./use-scope";

/** Without a colour, the group is in no chart. */
type Group = UsageGroup & { colour?: Colour };
type GroupColumn = Column<Group>;

interface SplitTableProps {
  split: UsageSplit;
  rank?: UsageRanking;
  /** Undefined while loading. */
  groups?: Group[];
  onChoose: (group: Group & { value: string }) => void;
}

function figureColumn(
  header: string,
  figure: Figure,
  width: GroupColumn["width"],
  from?: GroupColumn["from"],
): GroupColumn {
  const cell = ({ totals }: Group): ReactNode =>
    figure.value(totals) ? (
      <span title={figure.text(totals)}>{figure.brief(totals)}</span>
    ) : (
      <Faint>{NONE}</Faint>
    );
  return { header, kind: "number", width, from, cell };
}

function shareColumn(groups: Group[]): GroupColumn {
  const whole = groups.reduce((sum, { totals }) => sum + Number(totals.charge), 0);
  function cell({ totals, colour = "blue" }: Group): ReactNode {
    const share = whole && Number(totals.charge) / whole;
    return (
      <span className="flex items-center gap-2">
        <span className="h-1.5 flex-1 overflow-hidden rounded-full bg-hover">
          <span
            className="block h-full rounded-full"
            style={{ width: `${share * 100}%`, background: paint(colour) }}
          />
        </span>
        <span className="w-10 text-right text-xs text-muted tabular-nums">{formatShare(share)}</span>
      </span>
    );
  }
  return { header: "Share of charge", width: "w-40", from: "lg", cell };
}

/** The totals of each group of a split. */
export function SplitTable({ split, rank, groups, onChoose }: SplitTableProps): ReactNode {
  const { inPortal, tenant } = useScope();
  const money = useMoney();
  const moneyWidth = money.unit ? "w-40" : "w-28";
  const choose = (group: Group): void =>
    void (group.value !== null && onChoose({ ...group, value: group.value }));
  const name = (group: Group): ReactNode => (
    <span className="flex items-center gap-2" title={group.name}>
      {group.colour && <Swatch colour={group.colour} />}
      {group.value === null ? (
        <Faint>{group.name}</Faint>
      ) : (
        <RowButton onClick={() => choose(group)}>{group.name}</RowButton>
      )}
      {!tenant && split === "key" && <span className="truncate text-faint">{group.tenant}</span>}
    </span>
  );

  const charged = figureColumn("Charge", amount("charge", money), money.unit ? "sm:w-52" : "w-32");
  const columns = [
    { header: SPLIT_LABELS[split], cell: name },
    shareColumn(groups ?? []),
    figureColumn("Calls", FIGURES.calls, "w-20"),
    figureColumn("Errors", FIGURES.errors, "w-18", "md"),
    split === "tenant" && figureColumn("429s", FIGURES.all429s, "w-18", "md"),
    rank === "wouldBeRefusals" && figureColumn("Would-be refusals", FIGURES.wouldBeRefusals, "w-36"),
    figureColumn("Tokens", FIGURES.tokens, "w-20", "sm"),
    ...(inPortal
      ? [figureColumn("Cache savings", amount("cacheSavings", money), moneyWidth, "md")]
      : [
          figureColumn("Cost", FIGURES.cost, "w-26", "md"),
          figureColumn("Margin", FIGURES.margin, "w-26", "lg"),
        ]),

    {
      ...charged,
      cell: (group: Group) => (
        <>
          {charged.cell(group)}
          {group.totals.observedCharge !== "0" && (
            <p className="truncate text-xs text-faint">
              Would-be <Amount of={group.totals.observedCharge} style="brief" />
            </p>
          )}
        </>
      ),
    },
  ];
  return (
    <DataTable
      label={`Usage by ${SPLIT_LABELS[split].toLowerCase()}`}
      columns={columns}
      query={{ data: groups && { items: groups } }}
      rowKey={({ value }) => JSON.stringify(value)}
      onOpen={choose}
      empty={<NoRows>No calls in this range</NoRows>}
    />
  );
}
