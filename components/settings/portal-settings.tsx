"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Upload } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useRef } from "react";
import { useForm } from "react-hook-form";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { CheckboxField, TextField } from "@/components/forms/fields";
import { SettingsForm } from "@/components/forms/settings-form";
import { Logo } from "@/components/shell/logo";
import { PageHeader } from "@/components/shell/page-header";
import { Button } from "@/components/ui/button";
import { FieldGroup } from "@/components/ui/field";
import { Pending } from "@/components/ui/states";
import { MAX_LOGO_BYTES, type Portal, type PortalSection } from "@/lib/contracts/portal";

const SECTIONS: Record<PortalSection, { label: string; hint: string }> = {
  usage: { label: "Usage", hint: "Charts of tokens, charges and latency" },
  calls: { label: "Calls", hint: "The call log and its export" },
  limits: { label: "Limits", hint: "Their limits, and how close they are" },
  rates: { label: "Models and rates", hint: "What they pay for each model" },
  keys: { label: "API keys", hint: "Issuing, rotating and revoking" },
  ownKeys: { label: "Own provider keys", hint: "Where their plan allows them" },
  playground: { label: "Playground", hint: "Charged calls from the browser" },
  batches: { label: "Batches", hint: "Uploading and following them. The SDKs still work" },
  cache: { label: "Response cache", hint: "Turning it on, and emptying it" },
  billing: { label: "Billing", hint: "Balance, grants and ledger" },
  cases: { label: "Cases", hint: "Disputing charges, and writing to support" },
  members: { label: "Members", hint: "Inviting and removing people" },
  tokens: { label: "API tokens", hint: "Off, their tokens stop working" },
};
const SECTION_NAMES = Object.keys(SECTIONS) as PortalSection[];

interface SettingsProps {
  portal: Portal;
  mayWrite: boolean;
}

function LogoField({ portal, mayWrite }: SettingsProps): ReactNode {
  const router = useRouter();
  const picker = useRef<HTMLInputElement>(null);
  const { mutate, isPending, error } = useMutation({
    mutationFn: async (file: File | null) => {
      if (!file) return api.deleteLogo();
      if (file.size > MAX_LOGO_BYTES) throw new Error(`${file.name} is over ${MAX_LOGO_BYTES / 1024} KB.`);
      return api.putLogo({ file });
    },
    onSuccess: () => router.refresh(),
  });
  return (
    <div role="group" aria-label="Logo" className="flex flex-col gap-1.5">
      <p className="font-medium">Logo</p>
      <div className="flex flex-wrap items-center gap-2">
        <span className="flex h-12 w-56 items-center rounded-md border bg-canvas px-3">
          <Logo brand={portal} />
        </span>
        {mayWrite && (
          <Button busy={isPending} onClick={() => picker.current?.click()}>
            <Upload /> Upload logo
          </Button>
        )}
        {mayWrite && portal.logo && (
          <Button variant="ghost" onClick={() => mutate(null)}>
            Remove logo
          </Button>
        )}
      </div>
      <input
        ref={picker}
        type="file"
        hidden
        accept="image/png,image/jpeg,image/webp"
        onChange={({ target }) => {
          if (target.files?.[0]) mutate(target.files[0]);
          target.value = "";
        }}
      />
      <p role={error ? "alert" : undefined} className={error ? "text-xs text-bad" : "text-xs text-faint"}>
        {error?.message ??
          `A square PNG, JPEG or WebP of up to ${MAX_LOGO_BYTES / 1024} KB. It is saved at once.`}
      </p>
    </div>
  );
}

function PortalForm({ portal, mayWrite }: SettingsProps): ReactNode {
  const router = useRouter();
  const open = Object.fromEntries(SECTION_NAMES.map((name) => [name, !portal.closedSections.includes(name)]));
  const form = useForm({
    values: { name: portal.name, tenantMail: portal.tenantMail, open },
    resetOptions: { keepDirtyValues: true },
  });
  return (
    <SettingsForm
      permission="preferences:write"
      form={form}
      save={({ name, tenantMail, open }) =>
        api.putPortal({
          body: {
            name: name.trim() || null,
            tenantMail,
            closedSections: SECTION_NAMES.filter((each) => !open[each]),
          },
        })
      }
      done="Saved the portal's settings"
      onSaved={() => router.refresh()}
    >
      <TextField
        name="name"
        label="Name"
        className="max-w-sm"
        hint="Shown in the portal and on the sign-in page, in place of Sluice."
      />
      <LogoField portal={portal} mayWrite={mayWrite} />
      <FieldGroup title="Sections" hint="A section that is off is closed to tenants in the API as well.">
        <div className="grid gap-4 sm:grid-cols-2 xl:grid-cols-3">
          {SECTION_NAMES.map((name) => (
            <CheckboxField key={name} name={`open.${name}`} {...SECTIONS[name]} />
          ))}
        </div>
      </FieldGroup>
      <FieldGroup title="Mail">
        <CheckboxField
          name="tenantMail"
          label="Send mail to tenants' people"
          hint="Off, an invitation is a link that you pass on yourself."
        />
      </FieldGroup>
    </SettingsForm>
  );
}

export function PortalSettings(): ReactNode {
  const query = useQuery({ queryKey: ["portal"], queryFn: () => api.getPortal() });
  const { data } = query;
  const mayWrite = useCan()("preferences:write");
  return (
    <>
      <PageHeader
        title="Portal"
        description="What tenants see when they sign in, under your name and logo."
      />
      {data ? <PortalForm portal={data} mayWrite={mayWrite} /> : <Pending query={query} className="h-160 " />}
    </>
  );
}
