"use client";

import { Scale } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { formatPeriod } from "@/components/format/times";
import { PageHeader } from "@/components/shell/page-header";
import { type Column, DataTable } from "@/components/ui/data-table";
import { RowLink } from "@/components/ui/link";
import { EmptyState } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import type { Correction } from "@/lib/contracts/corrections";
import { NewCorrection } from "./new-correction";
import { Difference, Status } from "./parts";

const hrefOf = ({ id }: Correction): string => `/corrections/${id}`;

const COLUMNS: Column<Correction>[] = [
  {
    header: "Model",
    cell: (row) => (
      <RowLink href={hrefOf(row)}>
        {row.model} {row.tenant && <Faint>for {row.tenant}</Faint>}
      </RowLink>
    ),
  },
  { header: "Span", width: "w-80", from: "md", cell: formatPeriod },
  { header: "What went wrong", from: "lg", cell: ({ note }) => note },
  { header: "Status", width: "w-28", cell: ({ status }) => <Status status={status} /> },
  {
    header: "Difference",
    width: "w-36",
    from: "sm",
    kind: "number",
    cell: ({ difference }) => <Difference of={difference} />,
  },
];

export function CorrectionsPage(): ReactNode {
  const router = useRouter();
  const pages = usePages({
    key: ["corrections"],
    live: true,
    read: (query) => api.listCorrections({ query }),
  });
  return (
    <>
      <PageHeader
        title="Corrections"
        description="Wrong prices of the past, put right by new entries. Calls and earlier entries stay as they are."
        actions={<NewCorrection variant="primary" />}
      />
      <DataTable
        {...pages}
        label="Corrections"
        columns={COLUMNS}
        rowKey={({ id }) => id}
        onOpen={(row) => router.push(hrefOf(row))}
        empty={
          <EmptyState icon={Scale} title="No price has been corrected">
            State what a model&apos;s rates should have been, and see the effect on each tenant before
            anything is posted.
          </EmptyState>
        }
      />
    </>
  );
}
