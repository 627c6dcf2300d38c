"use client";

import { FileStack, Plus } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { Permitted, useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { Amount } from "@/components/format/amounts";
import { formatDatedMinute } from "@/components/format/times";
import { PageOrSection } from "@/components/shell/page-header";
import { useTenantBase, useTenantId } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { DataTable } from "@/components/ui/data-table";
import { EmptyState } from "@/components/ui/states";
import type { Batch } from "@/lib/contracts/batches";
import { NewBatchDialog } from "./new-batch-dialog";
import { leadingColumns, TimeLeft } from "./parts";

function BatchesTable(): ReactNode {
  const tenant = useTenantId();
  const base = useTenantBase();
  const router = useRouter();
  const inPortal = useInPortal();
  const pages = usePages({
    key: ["batches", tenant],
    live: true,
    read: (query, signal) => api.listBatches({ params: { tenant }, query, signal }),
  });
  const hrefOf = ({ id }: Batch): string => `${base}/batches/${id}`;
  return (
    <DataTable
      {...pages}
      label="Batches"
      rowKey={({ id }) => id}
      onOpen={(batch) => router.push(hrefOf(batch))}
      columns={[
        ...leadingColumns(hrefOf),
        { header: "Time left", width: "w-44", from: "lg", cell: (batch) => <TimeLeft batch={batch} /> },
        {
          header: "Charge",
          width: inPortal ? "w-32" : "w-24",
          from: "md",
          kind: "number",
          cell: ({ charge }) => <Amount of={charge} style="brief" />,
        },
        { header: "Created", width: "w-40", from: "lg", cell: (row) => formatDatedMinute(row.createdAt) },
      ]}
      empty={
        <EmptyState icon={FileStack} title="No batches yet">
          Upload a file of requests here, or use the batch API of the OpenAI or Anthropic SDK.
        </EmptyState>
      }
    />
  );
}

function NewBatchButton(): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Permitted to="batches:write">
      <Button variant="primary" onClick={() => setOpen(true)}>
        <Plus /> New batch
      </Button>
      {open && <NewBatchDialog onClose={() => setOpen(false)} />}
    </Permitted>
  );
}

export function BatchesPage(): ReactNode {
  return (
    <PageOrSection
      title="Batches"
      description="Many requests at once, apart from your live calls and their limits."
      actions={<NewBatchButton />}
    >
      <BatchesTable />
    </PageOrSection>
  );
}
