import type { ReactNode } from "react";
import type { FieldValues } from "react-hook-form";
import { toast } from "sonner";
import { SettingsForm } from "@/components/forms/settings-form";
import type { Submission } from "@/components/forms/use-submit";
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
  const { query, done, ...rest } = props;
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
      <SettingsForm {...rest} onSaved={() => toast.success(done)} />
    </Card>
  );
}
