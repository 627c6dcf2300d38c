import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Playground } from "@/components/playground/playground";
import { PageHeader } from "@/components/shell/page-header";

export const metadata: Metadata = { title: "Playground" };

export default function PlaygroundPage(): ReactNode {
  return (
    <>
      <PageHeader title="Playground" description="Try your models, and see what each answer is charged." />
      <Playground />
    </>
  );
}
