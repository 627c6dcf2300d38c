"use client";

import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { useRefundRules } from "@/components/data/queries";
import { AmountField } from "@/components/forms/amount-field";
import { SettingsForm } from "@/components/forms/settings-form";
import { textOrNull } from "@/components/forms/values";
import { PageHeader } from "@/components/shell/page-header";
import { Pending } from "@/components/ui/states";

export function RefundSettings(): ReactNode {
  const query = useRefundRules();
  const form = useForm({ values: query.data, resetOptions: { keepDirtyValues: true } });
  return (
    <>
      <PageHeader title="Refunds" description="How much one person may give back alone." />
      {query.data ? (
        <SettingsForm
          permission="preferences:write"
          className="max-w-md"
          form={form}
          save={({ approvalAbove }) =>
            api.putRefundRules({ body: { approvalAbove: textOrNull(approvalAbove) } })
          }
          done="Saved the refund settings"
        >
          <AmountField
            name="approvalAbove"
            label="A second person approves above"
            hint="Counted over a case, and over what one tenant got without approval in the last 24 hours. With 0, every refund needs approval."
          />
        </SettingsForm>
      ) : (
        <Pending query={query} className="h-48" />
      )}
    </>
  );
}
