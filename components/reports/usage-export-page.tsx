"use client";

import { type ReactNode, useState } from "react";
import { useAccounting } from "@/components/data/queries";
import { PageHeader } from "@/components/shell/page-header";
import { Card } from "@/components/ui/card";
import { Input } from "@/components/ui/controls";
import { DownloadLink } from "@/components/ui/download-link";
import { Field } from "@/components/ui/field";
import { Segmented } from "@/components/ui/segmented";
import { ErrorCard } from "@/components/ui/states";
import { hrefOf } from "@/lib/client/client";
import { reportRoutes } from "@/lib/contracts/reports";
import { addMonths, monthAt } from "@/lib/core/months";
import { MonthPicker, useMonth } from "./month-picker";

const SPANS = [
  { value: "month", label: "A month" },
  { value: "days", label: "A range of days" },
] as const;

export function UsageExportPage(): ReactNode {
  const accounting = useAccounting();
  const { data, dataUpdatedAt } = accounting;
  const [span, setSpan] = useState<"month" | "days">("month");
  const [chosen, chooseMonth] = useMonth();
  const [days, setDays] = useState({ from: "", to: "" });
  const month = chosen ?? (data && addMonths(monthAt(dataUpdatedAt, data.timeZone), -1));
  const backwards = days.to !== "" && days.to < days.from;
  const range = backwards ? undefined : reportRoutes.exportUsageCsv.query.safeParse(days).data;
  const query = span === "days" ? range : month === undefined ? undefined : { month };
  const dayField = (name: "from" | "to", label: string, error?: string): ReactNode => (
    <Field label={label} error={error}>
      {(control) => (
        <Input
          {...control}
          type="date"
          value={days[name]}
          onChange={({ target }) => setDays({ ...days, [name]: target.value })}
        />
      )}
    </Field>
  );
  return (
    <>
      <PageHeader title="Usage export" description="Every tenant's usage, for your own invoicing." />
      {accounting.error && !data ? (
        <ErrorCard query={accounting} />
      ) : (
        <Card className="overflow-hidden">
          <div className="flex flex-col gap-4 p-5">
            <Segmented label="Period" value={span} options={SPANS} onChange={setSpan} />
            {span === "month" ? (
              <MonthPicker month={month} onChange={chooseMonth} />
            ) : (
              <div className="grid max-w-sm grid-cols-2 gap-3">
                {dayField("from", "First day")}
                {dayField("to", "Last day", backwards ? "Must not be before the first" : undefined)}
              </div>
            )}
            <p className="max-w-2xl text-muted">
              One row for each tenant and model: calls, tokens by class, charge, refunds and corrections, and
              cost, in exact dollars. A call counts on the day on which it began, in the accounting time zone.
              {data && ` That is ${data.timeZone}.`}
            </p>
          </div>
          <div className="flex justify-end gap-2 border-t bg-wash px-5 py-3">
            <DownloadLink href={query && hrefOf("exportUsageJson", { query })}>Export JSON</DownloadLink>
            <DownloadLink href={query && hrefOf("exportUsageCsv", { query })}>Export CSV</DownloadLink>
          </div>
        </Card>
      )}
    </>
  );
}
