import { DateTime } from "luxon";
import type { ReactNode } from "react";
import { AlignedAmount } from "@/components/format/amounts";
import { formatCount, formatDuration } from "@/components/format/numbers";
import { type Column, DataTable, RowButton } from "@/components/ui/data-table";
import type { Loadable } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import type { Call } from "@/lib/contracts/calls";
import { inputTokens, outputTokens } from "@/lib/core/usage";
import { CallDialog } from "./call-dialog";
import { CallStatus } from "./call-status";

const TENANT: Column<Call> = { header: "Tenant", from: "md", cell: ({ tenant }) => tenant };
const LABELS: Column<Call> = {
  header: "Tags and end user",
  from: "lg",
  cell: ({ tags, endUser }) => (
    <span className="text-muted">{[tags.join(", "), endUser].filter(Boolean).join(" · ")}</span>
  ),
};

const COLUMNS: Column<Call>[] = [
  {
    header: "Model",
    from: "sm",
    cell: ({ model, attemptCount }) => (
      <>
        {model} {attemptCount > 1 && <Faint>· {attemptCount} attempts</Faint>}
      </>
    ),
  },
  { header: "Status", width: "w-24", cell: (call) => <CallStatus call={call} /> },
  {
    header: "Tokens in",
    width: "w-24",
    from: "lg",
    kind: "number",
    cell: ({ usage }) => formatCount(inputTokens(usage)),
  },
  {
    header: "Tokens out",
    width: "w-24",
    from: "lg",
    kind: "number",
    cell: ({ usage }) => formatCount(outputTokens(usage)),
  },
  {
    header: "Latency",
    width: "w-20",
    from: "md",
    kind: "number",
    cell: ({ latencyMs }) => formatDuration(latencyMs),
  },
  {
    header: "Charge",
    width: "sm:w-36",
    kind: "number",
    cell: ({ charge }) => <AlignedAmount of={charge} />,
  },
];

interface CallRowsProps {
  query: Loadable<{ items: Call[] }>;
  footer?: ReactNode;
  empty: ReactNode;
  zone: string;
  ofAllTenants?: boolean;
  /** The call whose detail shows, or "". */
  openId: string;
  open: (id: string) => void;
}

export function CallRows({ zone, ofAllTenants, openId, open, ...table }: CallRowsProps): ReactNode {
  const time = ({ id, startedAt }: Call): ReactNode => (
    <RowButton onClick={() => open(id)}>
      <span className="tabular-nums">
        {DateTime.fromISO(startedAt, { zone, locale: "en-US" }).toFormat("LLL d, HH:mm:ss")}
      </span>
    </RowButton>
  );
  const columns = ofAllTenants ? [TENANT, ...COLUMNS] : COLUMNS.toSpliced(1, 0, LABELS);
  return (
    <>
      <DataTable
        label="Calls"
        columns={[{ header: "Time", width: "w-35", cell: time }, ...columns]}
        {...table}
        rowKey={({ id }) => id}
        onOpen={({ id }) => open(id)}
      />
      {openId && <CallDialog id={openId} onClose={() => open("")} />}
    </>
  );
}
