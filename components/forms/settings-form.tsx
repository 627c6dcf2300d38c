import type { ReactNode } from "react";
import { type FieldValues, FormProvider } from "react-hook-form";
import { useCan } from "@/components/access/principal";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import type { Permission } from "@/lib/contracts/permissions";
import { FormFault } from "./fields";
import { type Submission, useSubmit } from "./use-submit";

interface SettingsFormProps<Values extends FieldValues> extends Submission<Values, unknown> {
  /** Without it, the fields can only be read. */
  permission: Permission;

  className?: string;
  children: ReactNode;
}

/** A card of fields, with one button that saves them. */
export function SettingsForm<Values extends FieldValues>(props: SettingsFormProps<Values>): ReactNode {
  const { permission, className, children, ...submission } = props;
  const mayWrite = useCan()(permission);
  const { busy, onSubmit } = useSubmit(submission);
  return (
    <Card aria-label="Settings">
      <FormProvider {...submission.form}>
        <form noValidate onSubmit={onSubmit}>
          <fieldset disabled={!mayWrite} className={cn("flex min-w-0 flex-col gap-5 p-5", className)}>
            {children}
            <FormFault />
          </fieldset>
          {mayWrite && (
            <div className="flex justify-end border-t bg-wash px-5 py-3">
              <Button type="submit" variant="primary" busy={busy}>
                Save changes
              </Button>
            </div>
          )}
        </form>
      </FormProvider>
    </Card>
  );
}
