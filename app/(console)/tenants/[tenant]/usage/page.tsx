import type { ReactNode } from "react";
import { UsageExplorer } from "@/components/usage/usage-explorer";

export default function Usage(): ReactNode {
  return <UsageExplorer />;
}
