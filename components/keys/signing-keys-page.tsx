"use client";

import { Ban, Plus, Signature } from "lucide-react";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { formatDate } from "@/components/format/times";
import { TextField } from "@/components/forms/fields";
import { ConfirmDialog } from "@/components/forms/form-dialog";
import { SecretFormDialog } from "@/components/forms/secret-form-dialog";
import { PageHeader } from "@/components/shell/page-header";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { CodeBlock } from "@/components/ui/copy";
import { type Column, DataTable } from "@/components/ui/data-table";
import { menuColumn } from "@/components/ui/menu";
import { EmptyState } from "@/components/ui/states";
import { Faint, Mono } from "@/components/ui/text";
import { useDialog } from "@/components/ui/use-dialog";
import { type SigningKey, signingKeyInput } from "@/lib/contracts/signing-keys";
import { LAST_USED, NAME } from "./columns";

const COLUMNS: Column<SigningKey>[] = [
  NAME,
  { header: "ID (kid)", cell: ({ id }) => <Mono>{id}</Mono> },
  {
    header: "Status",
    width: "w-24",
    cell: ({ revokedAt }) => (revokedAt ? <Badge>Revoked</Badge> : <Badge tone="good">Active</Badge>),
  },
  {
    header: "Created",
    width: "w-32",
    from: "md",
    kind: "number",
    cell: ({ createdAt }) => <Faint>{formatDate(createdAt)}</Faint>,
  },
  LAST_USED,
];

const snippetFor = (kid: string): string => `import { SignJWT } from "jose";

// Serves as the API key in any SDK.
const token = await new SignJWT({ tenant: "acme", sub: "user-42" })
  .setProtectedHeader({ alg: "HS256", kid: "${kid}" })
  .setExpirationTime("10m")
  .sign(new TextEncoder().encode(process.env.SIGNING_SECRET));`;

function CreateDialog({ onClose }: { onClose: () => void }): ReactNode {
  const form = useForm({ defaultValues: { name: "" } });

  return (
    <SecretFormDialog
      title="New signing key"
      description="Whoever has its secret can call as any tenant, so keep it on your servers."
      submitLabel="Create signing key"
      form={form}
      save={(values) => api.createSigningKey({ body: signingKeyInput.parse(values) })}
      secretOf={({ id, secret }) => ({
        noun: "key",
        text: secret,
        more: <CodeBlock label="Snippet" code={snippetFor(id)} />,
      })}
      onClose={onClose}
    >
      <TextField
        name="name"
        label="Name"
        placeholder="backend"
        hint="Tenants see it as the key of their calls."
      />
    </SecretFormDialog>
  );
}

export function SigningKeysPage(): ReactNode {
  const mayWrite = useCan()("signing-keys:write");
  const pages = usePages({
    key: ["signing-keys"],
    live: true,
    read: (query) => api.listSigningKeys({ query }),
  });
  const [dialog, opener] = useDialog();
  const newest = pages.query.data?.items.find(({ revokedAt }) => !revokedAt);
  const menu = menuColumn<SigningKey>(
    ({ name }) => name,
    ({ id, name, revokedAt }) => [
      !revokedAt && {
        label: "Revoke",
        icon: Ban,
        danger: true,
        onSelect: opener(ConfirmDialog, {
          title: `Revoke ${name}?`,
          description: "The next call with any token that it signed gets 401. This cannot be undone.",
          submitLabel: "Revoke signing key",
          done: "Revoked the signing key",
          save: () => api.revokeSigningKey({ params: { signingKey: id } }),
        }),
      },
    ],
  );
  return (
    <>
      <PageHeader
        title="Signing keys"
        description="Your backend signs short-lived tokens that name a tenant and an end user, in place of keys."
        actions={
          mayWrite && (
            <Button variant="primary" onClick={opener(CreateDialog, {})}>
              <Plus /> New signing key
            </Button>
          )
        }
      />
      <DataTable
        label="Signing keys"
        columns={[...COLUMNS, mayWrite && menu]}
        {...pages}
        rowKey={({ id }) => id}
        empty={
          <EmptyState icon={Signature} title="No signing keys yet">
            With one, you keep a single secret instead of a key for each tenant.
          </EmptyState>
        }
      />
      {newest && (
        <Section title="Sign a token">
          <CodeBlock label="Example" code={snippetFor(newest.id)} />
        </Section>
      )}
      {dialog}
    </>
  );
}
