import type { ReactNode } from "react";
import { type FieldValues, FormProvider } from "react-hook-form";
import { useCan } from "@/components/access/principal";
import { Button } from "@/components/ui/button";
import type { Permission } from "@/lib/contracts/permissions";
import { FormFault } from "./fields";
import { type Submission, useSubmit } from "./use-submit";

interface SettingsFormProps<Values extends FieldValues> extends Submission<Values, unknown> {
  /** Without it, the fields can only be read. */
  permission: Permission;
  onSaved: () => void;
  className?: string;
  children: ReactNode;
}

/** Fills a card with fields and one button that saves them. */
export function SettingsForm<Values extends FieldValues>(props: SettingsFormProps<Values>): ReactNode {
  const { permission, className = "", children, form, save, onSaved } = props;
  const mayWrite = useCan()(permission);
  const { busy, onSubmit } = useSubmit({ form, save, onSaved });
  return (
    <FormProvider {...form}>
      <form noValidate onSubmit={onSubmit}>
        <fieldset disabled={!mayWrite} className={`flex min-w-0 flex-col gap-5 p-5 ${className}`}>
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
  );
}
