"use client";

import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { capitalise } from "@/components/format/words";
import { PageHeader } from "@/components/shell/page-header";
import { Segmented } from "@/components/ui/segmented";
import { TopUpsTable } from "./top-ups-table";

const FILTERS = ["requested", "credited", "failed", "withheld"] as const;
const OPTIONS = (["all", ...FILTERS] as const).map((value) => ({ value, label: capitalise(value) }));

export function AllTopUpsPage(): ReactNode {
  const [status, choose] = useQueryState("status", parseAsStringLiteral(FILTERS));
  return (
    <>
      <PageHeader
        title="Top-ups"
        description="What tenants have bought, and the requests that wait for finance."
      />
      <div className="flex flex-col gap-3">
        <Segmented
          label="Status"
          value={status ?? "all"}
          options={OPTIONS}
          onChange={(value) => void choose(value === "all" ? null : value)}
        />
        <TopUpsTable status={status ?? undefined} />
      </div>
    </>
  );
}
