import { z } from "zod";
import { KINDS } from "@/lib/core/alerts";
import { deleted, listOf, numberCursor, pageOf, pageQuery, slug, text, time } from "./fields";
import { createOnlyHeaders, type Route } from "./route";
import { tenantParams } from "./tenants";

export const CHANNEL_KINDS = ["webhook", "slack", "mail"] as const;
export type ChannelKind = (typeof CHANNEL_KINDS)[number];
const kind = z.enum(CHANNEL_KINDS);

const channelInput = z.strictObject({
  kind: kind.optional().describe("Required at creation, and fixed from then on"),
  url: text(2000)
    .refine((url) => /^https?:\/\//i.test(url) && URL.canParse(url), {
      error: "must be an http or https URL",
      abort: true,
    })
    .refine(
      (url) => !new URL(url).username && !new URL(url).password,
      "must not hold a user name or password",
    )
    .optional()
    .describe("For a webhook or Slack"),
  to: text(254)
    .toLowerCase()
    .regex(z.regexes.html5Email, "must be one mail address")
    .optional()
    .describe("For mail"),
  kinds: z
    .array(z.enum(KINDS))
    .max(100)
    .nullish()
    .describe("The kinds of alert that it gets. Default, or empty: all"),
  enabled: z.boolean().nullish().describe("Default: true"),
});
export type ChannelInput = z.infer<typeof channelInput>;

const status = z.enum(["pending", "delivered", "failed"]);

const channel = z
  .object({
    id: z.string(),
    kind,
    url: z.string().nullable().describe("Of Slack's, only the origin"),
    to: z.string().nullable(),
    kinds: z.array(z.string()),
    enabled: z.boolean(),
    createdAt: time,
  })
  .meta({ id: "Channel" });
export type Channel = z.infer<typeof channel>;

const withSecret = channel.extend({
  secret: z.string().optional().describe("A webhook's new signing secret, shown once"),
});
export type ChannelWithSecret = z.infer<typeof withSecret>;

const attempt = z.object({
  at: time,
  durationMs: z.number(),
  status: z.number().nullable().describe("The HTTP status, if there was an answer"),
  error: z.string().nullable().describe("Null if it was delivered"),
});
export type Attempt = z.infer<typeof attempt>;

const delivery = z
  .object({
    id: z.string().describe("A webhook's webhook-id"),
    event: z.enum(["alert.fired", "alert.resolved", "test"]),
    alert: z.object({ id: z.string(), title: z.string(), tenant: z.string().nullable() }).nullable(),
    channel: z.string().nullable().describe("Null for the mail that people get by their role"),
    kind,
    address: z.string(),
    status,
    attempts: z.array(attempt),
    nextAttemptAt: time.nullable(),
    createdAt: time,
  })
  .meta({ id: "Delivery" });
export type Delivery = z.infer<typeof delivery>;

const deliveryQuery = pageQuery(numberCursor).extend({ channel: slug.optional(), status: status.optional() });
export type DeliveryQuery = z.infer<typeof deliveryQuery>;

const READ = { method: "GET", permission: "channels:read" } as const;
const WRITE = { method: "POST", permission: "channels:write" } as const;
const list = {
  ...READ,
  summary: "List the channels that alerts are sent to",
  output: listOf(channel),
} as const;
const put = {
  ...WRITE,
  method: "PUT",
  summary: "Create or update a channel",
  action: "channel.put",
  headers: createOnlyHeaders,
  body: channelInput,
  output: withSecret,
} as const;
const remove = {
  ...WRITE,
  method: "DELETE",
  summary: "Delete a channel",
  action: "channel.delete",
  output: deleted,
} as const;
const rotate = {
  ...WRITE,
  summary: "Give a webhook a new secret. The old one signs beside it for a day",
  action: "channel.rotate",
  output: withSecret,
} as const;
const test = {
  ...WRITE,
  summary: "Send a test message, once",
  action: "channel.test",
  output: delivery,
} as const;
const log = {
  ...READ,
  summary: "List deliveries with their attempts, newest first",
  query: deliveryQuery,
  output: pageOf(delivery),
} as const;
const retry = {
  ...WRITE,
  summary: "Try a delivery again now",
  action: "delivery.retry",
  output: delivery,
} as const;

const ofChannel = { channel: slug };
const ofDelivery = { delivery: slug };
const [params, tenantsParams] = [z.object(ofChannel), tenantParams.extend(ofChannel)];

export const channelRoutes = {
  listChannels: { ...list, path: "/channels" },
  putChannel: { ...put, path: "/channels/{channel}", params },
  deleteChannel: { ...remove, path: "/channels/{channel}", params },
  rotateChannel: { ...rotate, path: "/channels/{channel}/rotate", params },
  testChannel: { ...test, path: "/channels/{channel}/test", params },
  listDeliveries: { ...log, path: "/deliveries" },
  retryDelivery: { ...retry, path: "/deliveries/{delivery}/retry", params: z.object(ofDelivery) },
  listTenantChannels: { ...list, path: "/tenants/{tenant}/channels", params: tenantParams },
  putTenantChannel: { ...put, path: "/tenants/{tenant}/channels/{channel}", params: tenantsParams },
  deleteTenantChannel: { ...remove, path: "/tenants/{tenant}/channels/{channel}", params: tenantsParams },
  rotateTenantChannel: {
    ...rotate,
    path: "/tenants/{tenant}/channels/{channel}/rotate",
    params: tenantsParams,
  },
  testTenantChannel: { ...test, path: "/tenants/{tenant}/channels/{channel}/test", params: tenantsParams },
  listTenantDeliveries: { ...log, path: "/tenants/{tenant}/deliveries", params: tenantParams },
  retryTenantDelivery: {
    ...retry,
    path: "/tenants/{tenant}/deliveries/{delivery}/retry",
    params: tenantParams.extend(ofDelivery),
  },
} as const satisfies Record<string, Route>;
