"use client";

import type { ReactNode } from "react";
import { Permitted } from "@/components/access/principal";
import { PageHeader } from "@/components/shell/page-header";
import { useTenantBase, useTenantId } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { CodeBlock } from "@/components/ui/copy";
import { Link } from "@/components/ui/link";
import { Notice } from "@/components/ui/notice";
import { Pending } from "@/components/ui/states";
import { IssueKeyButton } from "./issue-key-dialog";
import { SnippetPicker } from "./snippet-picker";
import { KEY_VARIABLE } from "./snippets";
import { useCallableModels } from "./use-callable-models";

export function QuickStart(): ReactNode {
  const query = useCallableModels(useTenantId());
  const { data: models } = query;
  const base = useTenantBase();
  return (
    <>
      <PageHeader
        title="Quick start"
        description="Keep the SDK that you use today, and change only its base URL and key."
        actions={
          <Permitted to="playground:use">
            <Button asChild>
              <Link href={`${base}/playground`}>Try the playground</Link>
            </Button>
          </Permitted>
        }
      />
      <Section title="1. Put a key in your environment" actions={<IssueKeyButton />}>
        <CodeBlock label="Command" code={`export ${KEY_VARIABLE}="your key"`} />
      </Section>
      <Section title="2. Make a call">
        {models?.length === 0 && <Notice tone="warn">Your plan has no model that can be called yet.</Notice>}
        {models ? <SnippetPicker models={models} /> : <Pending query={query} className="h-36" />}
      </Section>
    </>
  );
}
