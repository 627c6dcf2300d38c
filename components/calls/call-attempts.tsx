import type { ReactNode } from "react";
import { formatDuration } from "@/components/format/numbers";
import { routeLabel } from "@/components/sheets/classes";
import { type Column, DataTable } from "@/components/ui/data-table";
import { Mono } from "@/components/ui/text";
import type { Attempt } from "@/lib/contracts/calls";
import { CallStatus } from "./call-status";

const COLUMNS: Column<Attempt & { number: number }>[] = [
  {
    header: "Attempt",
    cell: (attempt) => (
      <>
        <span className="text-faint tabular-nums">{attempt.number}.</span>{" "}
        {attempt.provider && routeLabel({ provider: attempt.provider, model: attempt.model! })}
        {[attempt.errorCode, attempt.providerRequestId].map(
          (text, line) =>
            text && (
              <p key={line} className="truncate leading-4 text-faint">
                <Mono>{text}</Mono>
              </p>
            ),
        )}
      </>
    ),
  },
  { header: "Status", width: "w-24", cell: (attempt) => <CallStatus call={attempt} /> },
  {
    header: "Began at",
    width: "w-24",
    from: "sm",
    kind: "number",
    cell: ({ startMs }) => formatDuration(startMs),
  },
  { header: "Took", width: "w-20", kind: "number", cell: ({ durationMs }) => formatDuration(durationMs) },
];

export function CallAttempts({ attempts }: { attempts: Attempt[] }): ReactNode {
  const items = attempts.map((attempt, index) => ({ ...attempt, number: index + 1 }));
  return (
    <div className="flex flex-col gap-2">
      <p className="text-muted">It took {attempts.length} attempts. Only the last is charged.</p>
      <DataTable
        label="Attempts"
        columns={COLUMNS}
        query={{ data: { items } }}
        rowKey={({ number }) => number}
        empty={null}
      />
    </div>
  );
}
