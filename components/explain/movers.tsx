import type { ReactNode } from "react";
import { useCan } from "@/components/access/principal";
import { formatSpan, type Span } from "@/components/charts/spans";
import { Amount, Change } from "@/components/format/amounts";
import { formatCompact, formatPercent, NONE } from "@/components/format/numbers";
import { Badge } from "@/components/ui/badge";
import { Section } from "@/components/ui/card";
import { type Column, DataTable, NoRows } from "@/components/ui/data-table";
import { Link } from "@/components/ui/link";
import { Faint } from "@/components/ui/text";
import { useScope } from "@/components/usage/use-scope";
import type { Compared, ModelFigures, PeriodExplanation } from "@/lib/contracts/explain";

type ModelRow = PeriodExplanation["models"][number];
/** What names a row, and the filters that list its calls. */
type Named<Row> = Row & { name: string; filters: Partial<Span> & Record<string, string | undefined> };

function Shift({ before, now }: { before: ReactNode; now: ReactNode }): ReactNode {
  return (
    <>
      <Faint>{before} →</Faint> {now}
    </>
  );
}

const CHANGE: Column<Compared> = {
  header: "Change",
  width: "w-26",
  kind: "number",
  cell: ({ change }) => <Change of={change} />,
};
const CALLS: Column<Compared> = {
  ...{ header: "Calls", width: "w-28", kind: "number", from: "sm" },
  cell: ({ before, now }) => <Shift before={formatCompact(before.calls)} now={formatCompact(now.calls)} />,
};
const SPEND: Column<Compared> = {
  ...{ header: "Spend", width: "w-44", kind: "number", from: "md" },
  cell: ({ before, now }) => (
    <Shift
      before={<Amount of={before.spend} style="brief" />}
      now={<Amount of={now.spend} style="brief" />}
    />
  ),
};

function average(
  header: string,
  name: Exclude<keyof ModelFigures, "spend">,
  format = formatCompact,
): Column<ModelRow> {
  const shown = (figures: ModelFigures): string => (figures[name] === null ? NONE : format(figures[name]));
  return {
    header,
    width: "w-32",
    kind: "number",
    from: "lg",
    cell: ({ before, now }) => <Shift before={shown(before)} now={shown(now)} />,
  };
}

const OF_MODELS = [
  CALLS,
  average("Prompt", "promptTokens"),
  average("Answer", "answerTokens"),
  average("Cached", "cacheHitShare", formatPercent),
  SPEND,
];

interface MoverTableProps<Row> {
  title: string;
  noun: string;
  rows: Named<Row>[];
  columns: Column<Row>[];
  explanation: PeriodExplanation;
}

function MoverTable<Row extends Compared>({
  title,
  noun,
  rows,
  columns,
  explanation,
}: MoverTableProps<Row>): ReactNode {
  const { href } = useScope();
  const linked = useCan()("calls:read");
  function cell({ name, filters, before, now }: Named<Row>): ReactNode {
    const { from, to } = now.calls > 0 ? explanation.now : explanation.before;
    const mark = before.calls === 0 ? "New" : now.calls === 0 && "Gone";
    return (
      <span className="flex items-center gap-2">
        <span title={name} className="truncate font-medium">
          {linked ? (
            <Link
              href={href("/calls", { from, to, ...filters, tz: explanation.timeZone })}
              className="rounded-sm text-accent -outline-offset-2 hover:underline"
            >
              {name}
            </Link>
          ) : (
            name
          )}
        </span>
        {mark && !filters.from && <Badge>{mark}</Badge>}
      </span>
    );
  }
  return (
    <Section title={title}>
      <DataTable<Named<Row>>
        label={title}
        columns={[{ header: noun, cell }, ...columns, CHANGE]}
        query={{ data: { items: rows } }}
        rowKey={({ filters }) => JSON.stringify(filters)}
        empty={<NoRows>None changed</NoRows>}
      />
    </Section>
  );
}

/** Who and what is behind the change, each linked to its calls. */
export function Movers({ explanation }: { explanation: PeriodExplanation }): ReactNode {
  const { models, keys, endUsers, hours, timeZone } = explanation;
  const shared = { explanation, columns: [CALLS] };
  return (
    <>
      <div className="grid gap-x-4 gap-y-6 lg:grid-cols-2">
        <MoverTable
          {...shared}
          title="Keys"
          noun="Key"
          rows={keys.map((row) => ({ ...row, filters: { key: row.value } }))}
        />
        <MoverTable
          {...shared}
          title="End users"
          noun="End user"
          rows={endUsers.map((row) => ({ ...row, filters: { endUser: row.value } }))}
        />
      </div>
      <MoverTable
        {...shared}
        title="Hours"
        noun="Hour"
        columns={[CALLS, SPEND]}
        rows={hours.map((row) => ({
          ...row,
          name: formatSpan(row, timeZone),
          filters: { from: row.from, to: row.to },
        }))}
      />
      <MoverTable<ModelRow>
        {...shared}
        title="Models"
        noun="Model"
        columns={OF_MODELS}
        rows={models.map((row) => ({ ...row, name: row.model, filters: { model: row.model } }))}
      />
    </>
  );
}
