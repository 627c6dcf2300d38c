import { publicUrl } from "@/lib/core/public-url";
import type { Alert, Delivery } from "@/lib/stores/generated/client";
import type { Mail } from "@/lib/stores/mail";
import { pathOf } from "../inbox";

/** What a delivery says. As JSON it is a webhook's body, the same on every attempt. */
export interface Message {
  type: string;
  timestamp: string;
  data: {
    id: string | null;
    kind: string;
    tenant: string | null;
    title: string;
    text: string;
    url: string;
    facts: unknown;
    firedAt: string;
  };
}

export function messageOfDelivery({ event, tenantId, createdAt }: Delivery, alert: Alert | null): Message {
  const inbox = tenantId ? `/portal/${tenantId}/alerts` : "/alerts";
  const firedAt = (alert?.firedAt ?? createdAt).toISOString();
  return {
    type: event,
    timestamp: event === "alert.resolved" ? alert!.resolvedAt!.toISOString() : firedAt,
    data: {
      id: alert && String(alert.id),
      kind: alert?.kind ?? "test",
      tenant: alert ? alert.tenantId : tenantId,
      title: alert?.title ?? "Test alert",
      text: alert?.text ?? "This channel works. Alerts will arrive like this one.",
      url: publicUrl((alert && pathOf(alert, tenantId !== null)) ?? inbox),
      facts: alert?.facts ?? {},
      firedAt,
    },
  };
}

function headline({ type, data }: Message): string {
  return `${type === "alert.resolved" ? "Resolved: " : ""}${data.title}${data.tenant ? ` (${data.tenant})` : ""}`;
}

function bodyOf({ type, data }: Message): string {
  return type === "alert.resolved" ? `This is over. When it began: ${data.text}` : data.text;
}

export function mailOf(message: Message, sender: string, to: string): Mail {
  const subject = headline(message).replace(/\s+/g, " ");
  return { sender, to, subject, text: `${bodyOf(message)}\n\n${message.data.url}\n` };
}

/** Users' text goes only where Slack reads no markup, mentions or links. */
export function slackMessageOf(message: Message): object {
  const escaped = (text: string): string =>
    text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const plain = (text: string): object => ({
    type: "section",
    text: { type: "plain_text", text: escaped(text).slice(0, 3000), emoji: false },
  });
  return {
    text: escaped(headline(message)),
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      plain(headline(message)),
      plain(bodyOf(message)),
      {
        type: "context",
        elements: [{ type: "mrkdwn", text: `<${escaped(message.data.url)}|Open>`, verbatim: true }],
      },
    ],
  };
}
