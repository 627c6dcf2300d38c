import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { countOf, formatCount, NONE } from "@/components/format/numbers";
import { formatZonedMinute } from "@/components/format/times";
import { capitalise } from "@/components/format/words";
import { ConfirmDialog } from "@/components/forms/form-dialog";
import { Badge, type Tone } from "@/components/ui/badge";
import type { Column } from "@/components/ui/data-table";
import { RowLink } from "@/components/ui/link";
import { Meter } from "@/components/ui/meter";
import { Faint } from "@/components/ui/text";
import { type Batch, endedLines } from "@/lib/contracts/batches";
import type { BatchProblem, BatchStatus as Status } from "@/lib/core/batches";
import { formatTimeLeft, msLeft, withReading } from "./pace";

const TONES: Record<Status, Tone> = {
  validating: "accent",
  running: "accent",
  paused: "warn",
  cancelling: "neutral",
  completed: "good",
  failed: "bad",
  expired: "warn",
  cancelled: "neutral",
};

export interface OfBatch {
  batch: Batch;
}

export const titleOf = ({ name, id }: Batch): string => name ?? id;
export const isCancellable = ({ endedAt, status }: Batch): boolean => !endedAt && status !== "cancelling";

export function BatchStatus({ batch: { status } }: OfBatch): ReactNode {
  return <Badge tone={TONES[status]}>{capitalise(status)}</Badge>;
}

/** Lines that were cancelled or expired leave the bar short. */
export function Progress({ batch }: OfBatch): ReactNode {
  const { lines, succeeded, errored, answered, status } = batch;
  if (lines === 0) return <Faint>{NONE}</Faint>;
  // Rounded down, so that 100% means all.
  const fraction = Math.floor((100 * (succeeded + errored + answered)) / lines) / 100;
  return (
    <Meter
      label={`Progress of ${titleOf(batch)}`}
      fraction={fraction}
      tone={status === "paused" ? "warn" : "plain"}
    />
  );
}

export function TimeLeft({ batch }: OfBatch): ReactNode {
  const { status, lines, atProviders, expiresAt } = batch;
  const reading = { atMs: Date.parse(batch.readAt), ended: endedLines(batch) };
  const [readings, setReadings] = useState([reading]);
  if (reading.atMs > readings.at(-1)!.atMs)
    setReadings(status === "running" ? withReading(readings, reading) : [reading]);
  if (status !== "running") return <Faint>{NONE}</Faint>;
  const byDeadline = `By ${formatZonedMinute(expiresAt)}`;
  if (atProviders > 0) return byDeadline;
  const ms = msLeft(readings, lines);
  if (ms === null) return <Faint>Measuring…</Faint>;
  return reading.atMs + ms < Date.parse(expiresAt) ? formatTimeLeft(ms) : byDeadline;
}

export function ProblemList({ problems }: { problems: BatchProblem[] }): ReactNode {
  return (
    <ul tabIndex={0} className="mt-1 flex max-h-48 flex-col gap-1 overflow-y-auto rounded-sm">
      {problems.map(({ line, message }, index) => (
        <li key={index}>
          {line !== undefined && <span className="font-medium">Line {formatCount(line)}: </span>}
          {message}
        </li>
      ))}
    </ul>
  );
}

export function CancelDialog({ batch, onClose }: OfBatch & { onClose: () => void }): ReactNode {
  const left = batch.lines > 0 ? `The ${countOf(batch.lines - endedLines(batch), "line")} left` : "Its lines";
  return (
    <ConfirmDialog
      title={`Cancel ${titleOf(batch)}?`}
      description={`${left} will not start. Those that are under way may still finish. Only finished lines are charged, and their answers can be downloaded.`}
      submitLabel="Cancel batch"
      dismissLabel="Keep it"
      done="Cancelling the batch"
      save={() => api.cancelBatch({ params: { tenant: batch.tenant, batch: batch.id } })}
      onClose={onClose}
    />
  );
}

/** `hrefOf` gives the page of a batch. */
export function leadingColumns(hrefOf: (batch: Batch) => string): Column<Batch>[] {
  return [
    {
      header: "Batch",
      cell: (batch) => (
        <RowLink href={hrefOf(batch)} title={batch.id}>
          {titleOf(batch)}
        </RowLink>
      ),
    },
    { header: "Status", width: "w-26", cell: (batch) => <BatchStatus batch={batch} /> },
    { header: "Progress", width: "w-36", from: "sm", cell: (batch) => <Progress batch={batch} /> },
    { header: "Lines", width: "w-20", from: "md", kind: "number", cell: ({ lines }) => formatCount(lines) },
  ];
}
