import { Webhook } from "standardwebhooks";
import { Agent, request } from "undici";
import { readPreferences } from "@/lib/catalog/preferences";
import type { Attempt } from "@/lib/contracts/channels";
import { isSluiceError, NOT_PUBLIC } from "@/lib/core/errors";
import { settings } from "@/lib/core/settings";
import { publicOnlyAgent } from "@/lib/gateway/public-only";
import type { Alert, Channel, Delivery } from "@/lib/stores/generated/client";
import { hasSmtp, sendMail } from "@/lib/stores/mail";
import { db } from "@/lib/stores/postgres";
import { secretsOf } from "../channels";
import { mailOf, messageOfDelivery, slackMessageOf, type Message } from "./messages";

const PATIENCE_MS = 10_000;
const MOST_ANSWER_BYTES = 16 * 1024;

type Parcel = Delivery & { alert: Alert | null; channel: Channel | null };
type Outcome = Pick<Attempt, "status" | "error"> & { final?: boolean };

/** By its code alone, since an error's message may hold the URL. */
function causeOf(error: unknown): string {
  if (isSluiceError(error)) return error.message;
  const { code, name } = error as { code?: unknown; name?: string };
  if (code === NOT_PUBLIC) return "The address is not public HTTPS.";
  if (name === "TimeoutError") return `No answer within ${PATIENCE_MS / 1000} seconds.`;
  return `The connection failed (${typeof code === "string" ? code : name}).`;
}

/** Makes single attempts. It follows no redirect, and keeps nothing of an answer but its status. */
export class Courier {
  private readonly agent = new Agent({ connectTimeout: PATIENCE_MS });
  private readonly publicOnly = publicOnlyAgent(PATIENCE_MS);

  async send(parcel: Parcel): Promise<Outcome> {
    const { channel, channelId } = parcel;
    if (channelId !== null && !channel)
      return { status: null, error: "The channel was deleted.", final: true };
    if (channel?.enabled === false && parcel.alert)
      return { status: null, error: "The channel is switched off.", final: true };
    const message = messageOfDelivery(parcel, parcel.alert);
    try {
      if (parcel.kind === "mail") return await this.mail(parcel, message);
      const secrets = secretsOf(channel!);
      if (parcel.kind === "slack")
        return await this.post(parcel, secrets[0]!, JSON.stringify(slackMessageOf(message)));
      const [body, now] = [JSON.stringify(message), new Date()];
      return await this.post(parcel, channel!.address, body, {
        "webhook-id": parcel.id,
        "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
        "webhook-signature": secrets
          .map((secret) => new Webhook(secret).sign(parcel.id, now, body))
          .join(" "),
      });
    } catch (error) {
      return { status: null, error: causeOf(error) };
    }
  }

  private async mail({ tenantId, channel, address }: Parcel, message: Message): Promise<Outcome> {
    const { name, tenantMail } = await readPreferences(db(), "portal");
    if (!hasSmtp() || (tenantId && !tenantMail))
      return { status: null, error: "Mail is switched off.", final: true };
    await sendMail(mailOf(message, tenantId ? name : "Sluice", channel?.address ?? address));
    return { status: null, error: null };
  }

  private async post({ tenantId }: Parcel, url: string, body: string, headers = {}): Promise<Outcome> {
    const isTrusted = tenantId === null || settings().SLUICE_TENANT_ORIGINS.includes(new URL(url).origin);
    const { statusCode: status, body: answer } = await request(url, {
      method: "POST",
      body,
      headers: { "content-type": "application/json", "user-agent": "sluice", ...headers },
      dispatcher: isTrusted ? this.agent : this.publicOnly,
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    answer.dump({ limit: MOST_ANSWER_BYTES }).catch(() => {});
    if (status < 300) return { status, error: null };
    const error = status < 400 ? `Answered ${status}. Redirects are not followed.` : `Answered ${status}.`;
    return { status, error, final: status === 410 };
  }

  async close(): Promise<void> {
    await Promise.all([this.agent.destroy(), this.publicOnly.destroy()]);
  }
}
