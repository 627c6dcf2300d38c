import type { ReactNode } from "react";
import { CachePage } from "@/components/cache/cache-page";
import { PageHeader } from "@/components/shell/page-header";

export default function PortalCache(): ReactNode {
  return (
    <>
      <PageHeader title="Response cache" description="Answer a repeated request at once, for less." />
      <CachePage />
    </>
  );
}
