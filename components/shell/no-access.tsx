import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/states";

export function NoAccess(): ReactNode {
  return (
    <Card>
      <EmptyState icon={Lock} title="You do not have access to this page">
        Your role does not include it, or it is switched off.
      </EmptyState>
    </Card>
  );
}
