import type { ReactNode } from "react";
import { GrantsTable } from "@/components/billing/grants-table";

export default function Grants(): ReactNode {
  return <GrantsTable />;
}
