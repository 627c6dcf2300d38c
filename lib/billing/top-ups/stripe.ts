import type Stripe from "stripe";
import type { Change } from "@/lib/audit/change";
import { paymentRoutes, type StripeSettings, type StripeSettingsInput } from "@/lib/contracts/payments";
import { API_PREFIX } from "@/lib/contracts/route";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { log } from "@/lib/core/log";
import { publicUrl } from "@/lib/core/public-url";
import { settings } from "@/lib/core/settings";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "@/lib/core/time";
import { seal, unseal } from "@/lib/stores/encryption";
import type { StripeSettings as SettingsRow, TopUp as TopUpRow } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import { db, type Transaction } from "@/lib/stores/postgres";

const PURPOSE = "stripe";
const KEY_LIFE_MS = 15 * MINUTE_MS;
/** A day less than Stripe keeps them. */
export const EVENTS_KEPT_MS = 29 * DAY_MS;

/** The SDK is large, so an installation that sells nothing never loads it. */
export async function stripeSdk(): Promise<typeof Stripe> {
  return (await import("stripe")).default;
}

async function clientWith(secretKey: string): Promise<Stripe> {
  const { protocol, hostname, port } = new URL(settings().SLUICE_STRIPE_URL);
  const secure = protocol === "https:";
  return new (await stripeSdk())(secretKey, {
    protocol: secure ? "https" : "http",
    host: hostname,
    port: port || (secure ? 443 : 80),
    timeout: 15 * SECOND_MS,
    maxNetworkRetries: 1,
    telemetry: false,
  });
}

function isStripeError(error: unknown): error is InstanceType<typeof Stripe.errors.StripeError> {
  return error instanceof Error && "type" in error && String(error.type).startsWith("Stripe");
}

/** Stripe has said no, and would again. After any other failure the outcome is unknown. */
export function isRefusal(error: unknown): error is Error {
  return isStripeError(error) && ["StripeInvalidRequestError", "StripeCardError"].includes(error.type);
}

/** As when the key is now of another account or mode. */
export function isMissing(error: unknown): boolean {
  return isStripeError(error) && error.code === "resource_missing";
}

/**
 * Stripe repeats a key's first answer for a day, even a 500, and refuses the key with other parameters. So an order
 * that is stuck gets new keys. No step needs its key to be safe: the row names the one session or invoice that counts.
 */
export function keyFor({ id, createdAt }: TopUpRow, step: string): Stripe.RequestOptions {
  const round = Math.floor(Math.max(0, Date.now() - createdAt.getTime()) / KEY_LIFE_MS);
  return { idempotencyKey: `${id}-${step}-${round}` };
}

/** Never inside a transaction. Stripe's messages may quote part of the key, so only a refusal's is passed on. */
export async function withStripe<T>(work: (stripe: Stripe) => Promise<T>, newKey?: string): Promise<T> {
  const sealed = newKey ? null : (await db().stripeSettings.findFirst())?.secretKey;
  const key = sealed ? unseal(PURPOSE, "secretKey", sealed) : newKey;
  if (!key) throw new SluiceError("unavailable", "Stripe is not connected.");
  try {
    return await work(await clientWith(key));
  } catch (error) {
    if (!isStripeError(error)) throw error;
    const { type, code, statusCode, requestId } = error;
    log.warn({ type, code, statusCode, requestId }, "A request to Stripe failed");
    if (isRefusal(error)) throw new SluiceError("conflict", `Stripe refused this: ${error.message}`);
    if (statusCode !== 401 && statusCode !== 403)
      throw new SluiceError("unavailable", "Stripe cannot be reached. Try again shortly.");
    throw newKey
      ? invalidField("secretKey", "must be one that Stripe accepts")
      : new SluiceError("unavailable", "Stripe does not accept the operator's key for this.");
  }
}

export async function tryKey({ secretKey }: StripeSettingsInput): Promise<void> {
  if (secretKey) await withStripe((stripe) => stripe.events.list({ limit: 1 }), secretKey);
}

export async function readWebhookSecret(): Promise<string | null> {
  const sealed = (await db().stripeSettings.findFirst())?.webhookSecret;
  return sealed ? unseal(PURPOSE, "webhookSecret", sealed) : null;
}

function viewOf(row: SettingsRow | null): StripeSettings {
  const mode = row?.secretKey ? (row.live ? "live" : "test") : null;
  const creditTestPayments = row?.creditTestPayments ?? false;
  return {
    mode,
    hasWebhookSecret: Boolean(row?.webhookSecret),
    creditTestPayments,
    selling: mode === "live" || (mode === "test" && creditTestPayments),
    webhookUrl: publicUrl(API_PREFIX + paymentRoutes.receiveStripeEvent.path),
  };
}

export async function readStripeSettings(tx: Transaction): Promise<StripeSettings> {
  return viewOf(await tx.stripeSettings.findFirst());
}

export async function putStripeSettings(
  tx: Transaction,
  input: StripeSettingsInput,
): Promise<Change<StripeSettings>> {
  await lockAlone(tx, "stripe");
  const before = await readStripeSettings(tx);
  const { secretKey, webhookSecret, creditTestPayments } = input;
  const newKey = secretKey !== undefined;
  const data = {
    secretKey: secretKey && seal(PURPOSE, "secretKey", secretKey),
    webhookSecret: webhookSecret && seal(PURPOSE, "webhookSecret", webhookSecret),
    live: newKey ? /^.k_live_/.test(secretKey ?? "") : undefined,
    // Consent is to one key, so that a test key pasted in by mistake sells nothing.
    creditTestPayments: newKey || creditTestPayments !== undefined ? Boolean(creditTestPayments) : undefined,
  };
  // The events of live payments went unread while the key was a test one.
  const backToLive = data.live && before.mode !== "live";
  const update = { ...data, eventsReadAt: backToLive ? new Date(Date.now() - EVENTS_KEPT_MS) : undefined };
  const create = { ...data, eventsReadAt: new Date(), pollAt: new Date() };
  const result = viewOf(await tx.stripeSettings.upsert({ where: { id: true }, create, update }));
  const replaced = Object.keys({ ...(secretKey && { secretKey }), ...(webhookSecret && { webhookSecret }) });
  const after = replaced.length > 0 ? { ...result, replaced } : result;
  return { result, subject: "stripe", before, after, documents: [] };
}
