import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { Badge } from "@/components/ui/badge";
import { MOST_UNREAD } from "@/lib/contracts/alerts";

const REFRESH_MS = 15_000;

/** Of a tenant's inbox, or else the operator's. */
export function UnreadCount({ tenant }: { tenant?: string }): ReactNode {
  const { data } = useQuery({
    queryKey: ["unread-alerts", tenant ?? ""],
    queryFn: () => (tenant ? api.countTenantUnread({ params: { tenant } }) : api.countUnread()),
    refetchInterval: REFRESH_MS,
  });
  if (!data?.unread) return null;
  return (
    <span className="ml-auto flex tabular-nums">
      <Badge tone="accent">
        {data.unread < MOST_UNREAD ? data.unread : `${MOST_UNREAD - 1}+`}
        <span className="sr-only"> unread</span>
      </Badge>
    </span>
  );
}
