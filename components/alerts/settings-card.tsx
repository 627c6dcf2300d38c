import type { ReactNode } from "react";
import { type FieldValues, FormProvider } from "react-hook-form";
import { toast } from "sonner";
import { useCan } from "@/components/access/principal";
import { FormFault } from "@/components/forms/fields";
import { type Submission, useSubmit } from "@/components/forms/use-submit";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { ErrorState, type Loadable, Skeleton } from "@/components/ui/states";
import type { Permission } from "@/lib/contracts/permissions";

interface SettingsCardProps<Values extends FieldValues> extends Submission<Values, unknown> {
  query: Loadable<unknown>;
  permission: Permission;
  done: string;
  children: ReactNode;
}

export function SettingsCard<Values extends FieldValues>(props: SettingsCardProps<Values>): ReactNode {
  const { query, permission, done, children, form, save } = props;
  const mayWrite = useCan()(permission);
  const { busy, onSubmit } = useSubmit({ form, save, onSaved: () => toast.success(done) });
  if (!query.data)
    return (
      <Card>
        {query.error ? (
          <ErrorState error={query.error} onRetry={query.refetch} />
        ) : (
          <Skeleton className="h-96 w-full" />
        )}
      </Card>
    );
  return (
    <Card>
      <FormProvider {...form}>
        <form noValidate onSubmit={onSubmit}>
          <fieldset disabled={!mayWrite} className="flex min-w-0 flex-col gap-5 p-5">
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
