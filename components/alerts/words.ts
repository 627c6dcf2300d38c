import { ALERT_KINDS, type AlertKind, KINDS, TENANT_KINDS } from "@/lib/core/alerts";

export function kindLabels(forTenant: boolean): Map<AlertKind, string> {
  return new Map((forTenant ? TENANT_KINDS : KINDS).map((kind) => [kind, ALERT_KINDS[kind].label]));
}

export const CHANNEL_LABELS = { webhook: "Webhook", slack: "Slack", mail: "Mail" };
