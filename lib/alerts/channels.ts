import { randomBytes } from "node:crypto";
import { isIP } from "node:net";
import { changeAt, type Change, type Place } from "@/lib/audit/change";
import { readPreferences } from "@/lib/catalog/preferences";
import type { Channel, ChannelInput, ChannelKind, ChannelWithSecret } from "@/lib/contracts/channels";
import type { Deleted } from "@/lib/contracts/fields";
import { orCleared, requiredAtCreation } from "@/lib/contracts/patch";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { settings } from "@/lib/core/settings";
import { DAY_MS } from "@/lib/core/time";
import { isPublicAddress } from "@/lib/gateway/public-only";
import { seal, unseal } from "@/lib/stores/encryption";
import type { Channel as ChannelRow } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import { hasSmtp } from "@/lib/stores/mail";
import type { Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";

const MOST_CHANNELS = { tenant: 5, operator: 50 };

export interface ChannelName {
  /** Null for the operator's. */
  tenantId: string | null;
  id: string;
}

const placeOf = ({ tenantId, id }: ChannelName): Place => changeAt(tenantId, `channels/${id}`);
const sealFor = (name: ChannelName, secret: string): string =>
  seal("channels", placeOf(name).subject, secret);
const newSigningSecret = (): string => `whsec_${randomBytes(32).toString("base64")}`;

/** The newest first. */
export function secretsOf(row: ChannelRow): string[] {
  const old = row.oldSecretUntil && row.oldSecretUntil > new Date() ? [row.oldSecret!] : [];
  return [row.secret!, ...old].map((sealed) => unseal("channels", placeOf(row).subject, sealed));
}

function viewOf({ id, kind, address, kinds, enabled, createdAt }: ChannelRow): Channel {
  const [url, to] = kind === "mail" ? [null, address] : [address, null];
  return { id, kind: kind as ChannelKind, url, to, kinds, enabled, createdAt: createdAt.toISOString() };
}

export async function listChannels(tx: Transaction, tenantId: string | null): Promise<{ items: Channel[] }> {
  return { items: (await tx.channel.findMany({ where: { tenantId }, orderBy: { id: "asc" } })).map(viewOf) };
}

async function lockChannel(tx: Transaction, { tenantId, id }: ChannelName): Promise<ChannelRow | null> {
  if (tenantId) await requireTenant(tx, tenantId);
  await lockAlone(tx, changeAt(tenantId, "channels").subject);
  return tx.channel.findFirst({ where: { tenantId, id } });
}

export async function requireChannel(tx: Transaction, name: ChannelName): Promise<ChannelRow> {
  const row = await lockChannel(tx, name);
  if (!row) throw new SluiceError("not_found", `There is no channel ${name.id}.`);
  return row;
}

/** Refuses early what is plainly not public. What a name leads to is checked on each connection. */
function checkTenantUrl({ origin, protocol, hostname }: URL): void {
  if (settings().SLUICE_TENANT_ORIGINS.includes(origin)) return;
  const host = hostname.replace(/^\[|\]$/g, "");
  if (protocol !== "https:" || (isIP(host) !== 0 && !isPublicAddress(host)))
    throw invalidField("url", "must be public HTTPS");
}

async function checkMailbox(
  tx: Transaction,
  tenantId: string | null,
  email: string,
  byOperator: boolean,
): Promise<void> {
  if (!hasSmtp() || (tenantId && !(await readPreferences(tx, "portal")).tenantMail))
    throw invalidField(
      "kind",
      `cannot be mail, because ${tenantId ? "mail is switched off" : "SMTP_URL is not set"}`,
    );
  if (byOperator || !tenantId) return;
  if (!(await tx.membership.findFirst({ where: { tenantId, user: { email, confirmed: true } } })))
    throw invalidField(
      "to",
      "must be the address of a member. Invite it first, as a viewer if it needs no more",
    );
}

export async function putChannel(
  tx: Transaction,
  name: ChannelName,
  input: ChannelInput,
  byOperator: boolean,
): Promise<Change<ChannelWithSecret>> {
  const { tenantId } = name;
  const old = await lockChannel(tx, name);
  const kind = old?.kind ?? requiredAtCreation("kind", input.kind);
  if (input.kind && input.kind !== kind)
    throw invalidField("kind", `is ${kind}, and cannot change. Make another channel`);
  const [field, other] = kind === "mail" ? (["to", "url"] as const) : (["url", "to"] as const);
  if (input[other] !== undefined) throw invalidField(other, `does not go with the kind ${kind}`);
  const given = old ? input[field] : requiredAtCreation(field, input[field]);
  if (given && kind === "mail") await checkMailbox(tx, tenantId, given, byOperator);
  else if (given && tenantId) checkTenantUrl(new URL(given));
  const most = MOST_CHANNELS[tenantId ? "tenant" : "operator"];
  if (!old && (await tx.channel.count({ where: { tenantId } })) >= most)
    throw new SluiceError("conflict", `There can be at most ${most} channels. Delete one first.`);

  const secret = !old && kind === "webhook" ? newSigningSecret() : undefined;
  const hidden = kind === "slack" ? given : secret;
  const data = {
    address: given && kind === "slack" ? new URL(given).origin : (given ?? old!.address),
    vouched: given ? byOperator : old!.vouched,
    secret: hidden && sealFor(name, hidden),
    kinds: orCleared(input.kinds, []),
    enabled: orCleared(input.enabled, true),
  };
  const after = viewOf(
    await (old
      ? tx.channel.update({ where: { serial: old.serial }, data })
      : tx.channel.create({ data: { ...name, kind, ...data } })),
  );
  return { ...placeOf(name), result: { ...after, secret }, before: old && viewOf(old), after };
}

export async function rotateChannel(tx: Transaction, name: ChannelName): Promise<Change<ChannelWithSecret>> {
  const old = await requireChannel(tx, name);
  if (old.kind !== "webhook") throw new SluiceError("conflict", "Only a webhook has a signing secret.");
  const secret = newSigningSecret();
  const oldSecretUntil = new Date(Date.now() + DAY_MS);
  await tx.channel.update({
    where: { serial: old.serial },
    data: { secret: sealFor(name, secret), oldSecret: old.secret, oldSecretUntil },
  });
  const view = viewOf(old);
  return { ...placeOf(name), result: { ...view, secret }, before: view, after: { ...view, oldSecretUntil } };
}

export async function deleteChannel(tx: Transaction, name: ChannelName): Promise<Change<Deleted>> {
  const old = await requireChannel(tx, name);
  await tx.delivery.updateMany({
    where: { channelSerial: old.serial, status: "pending" },
    data: { status: "failed", dueAt: null },
  });
  await tx.channel.delete({ where: { serial: old.serial } });
  return { ...placeOf(name), result: { id: name.id, deleted: true }, before: viewOf(old), after: null };
}
