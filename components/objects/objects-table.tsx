"use client";

import { Import, Package, Search } from "lucide-react";
import { useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { Permitted } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { formatSecond } from "@/components/format/times";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { Input, LabelledOptions, Select } from "@/components/ui/controls";
import { type Column, DataTable } from "@/components/ui/data-table";
import { Link } from "@/components/ui/link";
import { EmptyState } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import type { StoredObject } from "@/lib/contracts/objects";
import { OBJECT_KINDS } from "@/lib/core/objects";
import { AssignDialog } from "./assign-dialog";
import { KIND_LABELS } from "./kinds";

function columnsFor(tenant: string): Column<StoredObject>[] {
  return [
    {
      header: "ID",
      cell: ({ id }) => (
        <span title={id} className="font-mono text-xs">
          {id}
        </span>
      ),
    },
    { header: "Kind", width: "w-34", cell: ({ kind }) => KIND_LABELS[kind] },
    { header: "Provider", width: "w-36", from: "md", cell: ({ provider }) => provider },
    {
      header: "Made by",
      width: "w-24",
      from: "lg",
      cell: ({ call }) =>
        call && (
          <Link href={`/tenants/${tenant}/calls/${call}`} className="text-accent hover:underline">
            A call
          </Link>
        ),
    },
    {
      header: "Added",
      width: "w-40",
      from: "sm",
      kind: "number",
      cell: ({ createdAt }) => <Faint>{formatSecond(createdAt)}</Faint>,
    },
  ];
}

export function ObjectsTable(): ReactNode {
  const tenant = useTenantId();
  const [chosenKind, setKind] = useQueryState("kind", { defaultValue: "" });
  const [typed, setTyped] = useState("");
  const [assigning, setAssigning] = useState(false);
  const kind = OBJECT_KINDS.find((each) => each === chosenKind);
  const id = typed.trim();
  const pages = usePages({
    key: ["objects", tenant, chosenKind, id],
    read: (query) => api.listObjects({ params: { tenant }, query: { ...query, kind, id } }),
  });
  const empty =
    kind || id ? (
      <EmptyState icon={Search} title="No object matches">
        Search takes a whole ID, and finds only what this tenant owns.
      </EmptyState>
    ) : (
      <EmptyState icon={Package} title="No objects yet">
        Files, responses and caches that this tenant stores at a provider appear here. No other tenant can
        reach them.
      </EmptyState>
    );
  return (
    <>
      <div className="-mb-2 flex flex-wrap gap-2">
        <Input
          type="search"
          aria-label="Find by ID"
          placeholder="Find by ID"
          leading={<Search />}
          className="w-full sm:w-72"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <Select
          aria-label="Kind"
          className="w-40"
          value={kind ?? ""}
          onChange={(event) => setKind(event.target.value)}
        >
          <option value="">All but items</option>
          <LabelledOptions labels={KIND_LABELS} />
        </Select>
        <Permitted to="objects:write">
          <Button className="ml-auto" onClick={() => setAssigning(true)}>
            <Import /> Assign objects
          </Button>
        </Permitted>
      </div>
      <DataTable
        label="Objects"
        columns={columnsFor(tenant)}
        {...pages}
        rowKey={(object) => `${object.provider} ${object.kind} ${object.id}`}
        empty={empty}
      />
      {assigning && <AssignDialog tenant={tenant} onClose={() => setAssigning(false)} />}
    </>
  );
}
