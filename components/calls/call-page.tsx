"use client";

import type { ReactNode } from "react";
import { PageHeader } from "@/components/shell/page-header";
import { Card, Section } from "@/components/ui/card";
import { TextLink } from "@/components/ui/link";
import { Mono } from "@/components/ui/text";
import { useScope } from "@/components/usage/use-scope";
import { CallExplanation } from "./call-explanation";

export function CallPage({ id }: { id: string }): ReactNode {
  const { tenant, inPortal, href } = useScope();
  const back = <TextLink href={href("/calls")}>All calls</TextLink>;
  const explanation = (
    <Card className="flex flex-col gap-5 p-4 sm:p-6">
      <CallExplanation id={id} />
    </Card>
  );
  // A tenant's tabs have the page's heading above them.
  if (tenant && !inPortal) {
    return (
      <Section title={`Call ${id}`} actions={back}>
        {explanation}
      </Section>
    );
  }
  return (
    <>
      <PageHeader title="Call" description={<Mono>{id}</Mono>} actions={back} />
      {explanation}
    </>
  );
}
