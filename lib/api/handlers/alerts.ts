import {
  deleteChannel,
  listChannels,
  putChannel,
  rotateChannel,
  type ChannelName,
} from "@/lib/alerts/channels";
import { putChoices, putRules, readChoices } from "@/lib/alerts/choices";
import { listDeliveries, retryDelivery, testChannel } from "@/lib/alerts/deliveries/log";
import { countUnread, listAlerts, markRead, readUpTo, type Inbox } from "@/lib/alerts/inbox";
import { readPreferences } from "@/lib/catalog/preferences";
import { roleAllows, type Principal } from "@/lib/contracts/permissions";
import { SluiceError } from "@/lib/core/errors";
import { HOUR_MS } from "@/lib/core/time";
import { reportsDb, type Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";
import { withinLimit } from "../throttle";
import { forTenant, inTenant, type Handlers } from "./handler";

const SENDS_AN_HOUR = 20;

const nameOf = ({ tenant, channel }: { tenant?: string; channel: string }): ChannelName => ({
  tenantId: tenant ?? null,
  id: channel,
});

async function inInbox<T>(
  tenantId: string | null,
  principal: Principal,
  read: (tx: Transaction, inbox: Inbox, upTo: bigint) => Promise<T>,
): Promise<T> {
  const inbox = { tenantId, principal };
  const upTo = await readUpTo(inbox);
  return tenantId ? inTenant(tenantId, (tx) => read(tx, inbox, upTo)) : read(reportsDb(), inbox, upTo);
}

/** Counted for the tenant and not the channel, which could be made anew. */
async function allowSend(tx: Transaction, tenantId: string): Promise<void> {
  if (await withinLimit(tx, `sends:${tenantId}`, SENDS_AN_HOUR, HOUR_MS)) return;
  throw new SluiceError(
    "too_many_attempts",
    `At most ${SENDS_AN_HOUR} tests and retries can be sent in an hour.`,
  );
}

export const alertHandlers = {
  listAlerts: ({ principal, query }) => inInbox(null, principal, (...found) => listAlerts(...found, query)),
  countUnread: ({ principal }) => inInbox(null, principal, countUnread),
  markRead: ({ principal, body }, tx) => markRead(tx, { tenantId: null, principal }, body.upTo),
  listTenantAlerts: ({ params, principal, query }) =>
    inInbox(params.tenant, principal, (...found) => listAlerts(...found, query)),
  countTenantUnread: ({ params, principal }) => inInbox(params.tenant, principal, countUnread),
  markTenantRead: async ({ params, principal, body }, tx) => {
    await requireTenant(tx, params.tenant);
    return markRead(tx, { tenantId: params.tenant, principal }, body.upTo);
  },
  getAlertChoices: ({ params }) => inTenant(params.tenant, readChoices),
  putAlertChoices: ({ params, body }, tx) => putChoices(tx, params.tenant, body),
  getAlertRules: () => readPreferences(reportsDb(), "alert-rules"),
  putAlertRules: ({ body }, tx) => putRules(tx, body),

  listChannels: () => listChannels(reportsDb(), null),
  putChannel: ({ params, body }, tx) => putChannel(tx, nameOf(params), body, true),
  deleteChannel: ({ params }, tx) => deleteChannel(tx, nameOf(params)),
  rotateChannel: ({ params }, tx) => rotateChannel(tx, nameOf(params)),
  testChannel: ({ params }, tx) => testChannel(tx, nameOf(params)),
  listDeliveries: ({ query }) => listDeliveries(reportsDb(), null, query),
  retryDelivery: ({ params }, tx) => retryDelivery(tx, null, params.delivery),

  listTenantChannels: ({ params }) => inTenant(params.tenant, listChannels),
  putTenantChannel: ({ params, body, principal }, tx) =>
    putChannel(tx, nameOf(params), body, roleAllows(principal.role, "channels:write")),
  deleteTenantChannel: ({ params }, tx) => deleteChannel(tx, nameOf(params)),
  rotateTenantChannel: ({ params }, tx) => rotateChannel(tx, nameOf(params)),
  testTenantChannel: async ({ params }, tx) => {
    await allowSend(tx, params.tenant);
    return testChannel(tx, nameOf(params));
  },
  listTenantDeliveries: forTenant(listDeliveries),
  retryTenantDelivery: async ({ params }, tx) => {
    await allowSend(tx, params.tenant);
    return retryDelivery(tx, params.tenant, params.delivery);
  },
} satisfies Partial<Handlers>;
