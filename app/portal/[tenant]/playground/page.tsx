import type { ReactNode } from "react";
import { Playground } from "@/components/playground/playground";
import { PageHeader } from "@/components/shell/page-header";

export default function PlaygroundPage(): ReactNode {
  return (
    <>
      <PageHeader title="Playground" description="Try your models, and see what each answer is charged." />
      <Playground />
    </>
  );
}
