import { useParams } from "next/navigation";
import { ALERT_KINDS, type AlertKind, KINDS, TENANT_KINDS } from "@/lib/core/alerts";

/** The tenant whose alerts, channels or deliveries this page is about. Without one, they are the operator's. */
export function useOwner(): string | undefined {
  return useParams<{ tenant?: string }>().tenant;
}

export function kindLabels(forTenant: boolean): Map<AlertKind, string> {
  return new Map((forTenant ? TENANT_KINDS : KINDS).map((kind) => [kind, ALERT_KINDS[kind].label]));
}

export const CHANNEL_LABELS = { webhook: "Webhook", slack: "Slack", mail: "Mail" };
