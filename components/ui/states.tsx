import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./button";
import { Card } from "./card";
import { cn } from "./cn";

export function Skeleton({ className }: { className?: string }): ReactNode {
  return (
    <span className={cn("inline-block h-3 w-20 animate-pulse rounded bg-hover align-middle", className)} />
  );
}

interface EmptyStateProps {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
  action?: ReactNode;
}

export function EmptyState({ icon: Icon, title, children, action }: EmptyStateProps): ReactNode {
  return (
    <div className="flex flex-col items-center px-6 py-12 text-center">
      <span className="mb-3 grid size-9 place-items-center rounded-lg border bg-wash text-muted">
        <Icon className="size-4" />
      </span>
      <p className="text-base font-medium">{title}</p>
      <p className="mt-1 max-w-sm text-balance wrap-anywhere text-muted">{children}</p>
      {action && <div className="mt-4">{action}</div>}
    </div>
  );
}

type Asked = Omit<Loadable<unknown>, "data">;

export function ErrorState({ query: { error, refetch } }: { query: Asked }): ReactNode {
  return (
    <div role="alert">
      <EmptyState
        icon={CircleAlert}
        title="This could not be loaded"
        action={refetch && <Button onClick={() => refetch()}>Try again</Button>}
      >
        {error?.message}
      </EmptyState>
    </div>
  );
}

export function ErrorCard({ query }: { query: Asked }): ReactNode {
  return (
    <Card>
      <ErrorState query={query} />
    </Card>
  );
}

interface PendingProps {
  query: Asked;
  /** The height of what will come. */
  className: string;
  /** Inside a card or a dialog. */
  bare?: boolean;
}

/** Stands in for what has not loaded: its error, or else its outline. */
export function Pending({ query, className, bare }: PendingProps): ReactNode {
  if (query.error) return bare ? <ErrorState query={query} /> : <ErrorCard query={query} />;
  return <Skeleton className={cn("block w-full rounded-lg", className)} />;
}

/** What a view needs of a TanStack query. Data that has loaded stays on screen when a refresh fails. */
export interface Loadable<Data> {
  data: Data | undefined;
  error?: Error | null;
  refetch?: () => void;
}
