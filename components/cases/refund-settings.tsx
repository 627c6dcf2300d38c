"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { FormProvider, useForm } from "react-hook-form";
import { toast } from "sonner";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { AmountField } from "@/components/forms/amount-field";
import { FormFault } from "@/components/forms/fields";
import { useSubmit } from "@/components/forms/use-submit";
import { textOrNull } from "@/components/forms/values";
import { PageHeader } from "@/components/shell/page-header";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { ErrorState } from "@/components/ui/states";

export function RefundSettings(): ReactNode {
  const { data, error, refetch } = useQuery({
    queryKey: ["refund-rules"],
    queryFn: () => api.getRefundRules(),
  });
  const mayWrite = useCan()("preferences:write");
  const form = useForm({ values: data ?? { approvalAbove: "" } });
  const { busy, onSubmit } = useSubmit({
    form,
    save: ({ approvalAbove }) => api.putRefundRules({ body: { approvalAbove: textOrNull(approvalAbove) } }),
    onSaved: () => toast.success("Saved the refund settings"),
  });
  return (
    <>
      <PageHeader title="Refunds" description="How much one person may give back alone." />
      <Card>
        {error && !data ? (
          <ErrorState error={error} onRetry={refetch} />
        ) : (
          <FormProvider {...form}>
            <form noValidate onSubmit={onSubmit}>
              <fieldset
                disabled={!mayWrite || !data}
                className="flex max-w-md min-w-0 flex-col items-start gap-4 p-5"
              >
                <AmountField
                  name="approvalAbove"
                  label="A second person approves above"
                  hint="Counted over a case, and over what one tenant got without approval in the last 24 hours. With 0, every refund needs approval."
                />
                <FormFault />
                {mayWrite && (
                  <Button type="submit" variant="primary" busy={busy}>
                    Save changes
                  </Button>
                )}
              </fieldset>
            </form>
          </FormProvider>
        )}
      </Card>
    </>
  );
}
