import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useCan, useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { Card } from "@/components/ui/card";
import { Checkbox } from "@/components/ui/controls";
import type { Tenant } from "@/lib/contracts/tenants";

export function Fallback({ tenant }: { tenant: Tenant }): ReactNode {
  const { mutate, isPending, variables } = useMutation({
    mutationFn: (ownKeyFallback: boolean) =>
      api.putTenant({ params: { tenant: tenant.id }, body: { ownKeyFallback } }),
    onSuccess: ({ ownKeyFallback }) => toast.success(`Fallback is ${ownKeyFallback ? "on" : "off"}`),
    onError: (error) => toast.error(error.message),
  });
  const mayWrite = useCan()("tenants:write");
  if (useInPortal()) {
    return (
      <p className="text-muted">
        When your own keys are failing or at their limits, a call{" "}
        {tenant.ownKeyFallback
          ? "goes to the shared providers and is charged in full"
          : "never goes to the shared providers"}
        .
      </p>
    );
  }
  return (
    <Card className="px-4 py-3">
      <Checkbox
        label="Fall back to your providers"
        hint="When its own keys are failing or at their limits, a call goes to your accounts and is charged in full."
        disabled={!mayWrite}
        checked={isPending ? variables : tenant.ownKeyFallback}
        onChange={(event) => isPending || mutate(event.target.checked)}
      />
    </Card>
  );
}
