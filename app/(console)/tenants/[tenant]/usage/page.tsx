import type { Metadata } from "next";
import type { ReactNode } from "react";
import { UsageExplorer } from "@/components/usage/usage-explorer";

export const metadata: Metadata = { title: "Usage" };

export default function Usage(): ReactNode {
  return <UsageExplorer />;
}
