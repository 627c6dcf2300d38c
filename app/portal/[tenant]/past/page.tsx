import type { ReactNode } from "react";
import { PastPage } from "@/components/explain/past-page";
import { PageHeader } from "@/components/shell/page-header";

export default function Past(): ReactNode {
  return (
    <>
      <PageHeader
        title="As it stood"
        description="Your plan, limits, budgets and balance at any past moment."
      />
      <PastPage />
    </>
  );
}
