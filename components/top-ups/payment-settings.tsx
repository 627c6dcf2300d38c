"use client";

import { useQuery } from "@tanstack/react-query";
import { Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { useForm, useWatch } from "react-hook-form";
import { Permitted } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { CheckboxField, TextField } from "@/components/forms/fields";
import { ConfirmDialog, FormDialog } from "@/components/forms/form-dialog";
import { PageHeader } from "@/components/shell/page-header";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { CodeBlock } from "@/components/ui/copy";
import { Fact, Facts } from "@/components/ui/facts";
import { Menu } from "@/components/ui/menu";
import { Notice } from "@/components/ui/notice";
import { Pending } from "@/components/ui/states";
import { useDialog } from "@/components/ui/use-dialog";
import { STRIPE_EVENTS, type StripeSettings, stripeSettingsInput } from "@/lib/contracts/payments";
import { PacksSection } from "./packs-section";

const KEPT = "Saved. Leave empty to keep it";

function StripeDialog({ stripe, onClose }: { stripe: StripeSettings; onClose: () => void }): ReactNode {
  const form = useForm({
    defaultValues: { secretKey: "", webhookSecret: "", creditTestPayments: stripe.creditTestPayments },
  });
  const typed = useWatch({ control: form.control, name: "secretKey" }).trim();
  const testing = typed ? typed.includes("k_test_") : stripe.mode === "test";
  return (
    <FormDialog
      title={stripe.mode ? "Change Stripe's keys" : "Connect Stripe"}
      description="Both secrets are stored encrypted, and never shown again."
      submitLabel="Save"
      done="Saved Stripe's settings"
      form={form}
      save={({ secretKey, webhookSecret, creditTestPayments }) =>
        api.putStripeSettings({
          body: stripeSettingsInput.parse({
            // Only a key that is saved can be kept.
            secretKey: secretKey.trim() || (stripe.mode ? undefined : ""),
            webhookSecret: webhookSecret.trim() || undefined,
            creditTestPayments: testing && creditTestPayments,
          }),
        })
      }
      onClose={onClose}
    >
      <TextField
        name="secretKey"
        label="Secret key"
        type="password"
        autoComplete="new-password"
        placeholder={stripe.mode ? KEPT : "sk_live_…"}
      />
      {testing && (
        <CheckboxField
          name="creditTestPayments"
          label="Let test payments buy real credit"
          hint="Any tenant can then get credit for nothing, with one of Stripe's test cards."
        />
      )}
      <TextField
        name="webhookSecret"
        label="Webhook signing secret"
        type="password"
        autoComplete="new-password"
        placeholder={stripe.hasWebhookSecret ? KEPT : "whsec_…"}
        hint="Optional. Without it, payments are found by polling."
      />
    </FormDialog>
  );
}

function Connection({ mode, selling, hasWebhookSecret, webhookUrl }: StripeSettings): ReactNode {
  return (
    <>
      {mode === "test" && (
        <Notice tone={selling ? "warn" : "neutral"}>
          {selling
            ? "Test payments buy real credit."
            : "Nothing is sold with a test key, unless you allow it."}
        </Notice>
      )}
      <Facts>
        <Fact label="Secret key">
          {mode ? (
            <Badge tone={mode === "live" ? "good" : "warn"}>{`In ${mode} mode`}</Badge>
          ) : (
            <Badge>Not set</Badge>
          )}
        </Fact>
        <Fact label="Webhook">{hasWebhookSecret ? <Badge tone="good">On</Badge> : <Badge>Off</Badge>}</Fact>
        <Fact label="Tenants top up">{selling ? "By buying packs" : "By asking finance"}</Fact>
      </Facts>
      <div className="flex flex-col gap-2">
        <p className="font-medium">Webhook endpoint</p>
        <CodeBlock label="webhook endpoint" code={webhookUrl} />
        <p className="text-xs text-faint">Add it at Stripe for these events: {STRIPE_EVENTS.join(", ")}.</p>
      </div>
    </>
  );
}

export function PaymentSettings(): ReactNode {
  const query = useQuery({ queryKey: ["stripe"], queryFn: () => api.getStripeSettings() });
  const { data } = query;
  const [dialog, opener] = useDialog();
  const disconnect = {
    label: "Disconnect",
    icon: Unplug,
    danger: true,
    onSelect: opener(ConfirmDialog, {
      title: "Disconnect Stripe?",
      description:
        "Tenants go back to requesting top-ups. Payments and refunds under way are not followed until you connect it again.",
      submitLabel: "Disconnect",
      save: () => api.putStripeSettings({ body: { secretKey: null, webhookSecret: null } }),
    }),
  };
  const actions = data && (
    <Permitted to="preferences:write">
      <div className="flex items-center gap-2">
        <Button
          variant={data.mode ? "secondary" : "primary"}
          onClick={opener(StripeDialog, { stripe: data })}
        >
          {data.mode ? "Change keys" : "Connect Stripe"}
        </Button>
        {data.mode && <Menu outlined label="More for Stripe" actions={[disconnect]} />}
      </div>
    </Permitted>
  );
  return (
    <>
      <PageHeader title="Payments" description="Sell credit in the portal, through your Stripe account." />
      <Section title="Stripe" actions={actions}>
        <Card data-unsized={query.isPending || undefined} className="flex flex-col gap-5 p-5">
          {data ? <Connection {...data} /> : <Pending bare query={query} className="h-44" />}
        </Card>
      </Section>
      <PacksSection />
      {dialog}
    </>
  );
}
