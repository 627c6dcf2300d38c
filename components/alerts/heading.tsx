import type { ReactNode } from "react";
import { useInPortal } from "@/components/access/principal";
import { PageHeader } from "@/components/shell/page-header";
import { useOwner } from "./owner";

interface HeadingProps {
  title: string;
  description: string;
  actions?: ReactNode;
}

/** A tenant's tab in the console has its title already. */
export function Heading(props: HeadingProps): ReactNode {
  const [tenant, inPortal] = [useOwner(), useInPortal()];
  if (!tenant || inPortal) return <PageHeader {...props} />;
  return (
    <div className="-mb-2 flex min-h-8 items-center justify-between gap-4">
      <p className="text-muted">{props.description}</p>
      {props.actions}
    </div>
  );
}
