import { z } from "zod";
import { ENDPOINT_KINDS } from "@/lib/core/scopes";
import {
  allowed,
  instant,
  limits,
  limitsInput,
  listOf,
  modelId,
  pageOf,
  pageQuery,
  slug,
  text,
  time,
  whole,
} from "./fields";
import { PROTOCOLS } from "./providers";
import type { Route } from "./route";
import { tenantParams } from "./tenants";

/** Per tenant, not counting the revoked. */
export const MAX_KEYS = 500;
/** Per key, that still work. */
export const MAX_OLD_SECRETS = 5;
/** Per key, with those that have just ended. Each change to the key publishes them all. */
export const MAX_RECENT_SECRETS = 30;
const DAY_SECONDS = 86_400;

const endpointKind = z.enum(ENDPOINT_KINDS);

export const keyInput = z.strictObject({
  name: text(200),
  models: allowed(modelId).nullish().describe("Null allows every model of the tenant's plan"),
  endpoints: allowed(endpointKind).nullish().describe("Null allows every kind"),
  limits: limitsInput.nullish(),
  expiresAt: instant.nullish().describe("Null never expires"),
});
export type KeyInput = z.infer<typeof keyInput>;
export const keyPatch = keyInput.partial();
export type KeyPatch = z.infer<typeof keyPatch>;

export const key = z
  .object({
    id: z.string(),
    name: z.string(),
    hint: z.string().describe("The secret's last characters"),
    models: z.array(z.string()).nullable(),
    endpoints: z.array(endpointKind).nullable(),
    limits,
    oldSecrets: z
      .array(z.object({ hint: z.string(), until: time }))
      .describe("Those that were rotated out and still work"),
    createdAt: time,
    expiresAt: time.nullable(),
    lastUsedAt: time.nullable().describe("The start of its last booked call, to within a minute"),
    revokedAt: time.nullable(),
  })
  .meta({ id: "Key" });
export type Key = z.infer<typeof key>;

export const newKey = key.extend({ secret: z.string().describe("Shown in this answer only") });
export type NewKey = z.infer<typeof newKey>;

const callableModel = z.object({
  model: z.string(),
  protocols: z.array(z.enum(PROTOCOLS)).describe("Those whose SDKs can call it, the untranslated first"),
  maxOutputTokens: z.number(),
});
export type CallableModel = z.infer<typeof callableModel>;

const keys = { path: "/tenants/{tenant}/keys", params: tenantParams };
const one = {
  path: "/tenants/{tenant}/keys/{key}",
  params: tenantParams.extend({ key: slug }),
  permission: "keys:write",
} as const;

export const keyRoutes = {
  listKeys: {
    method: "GET",
    ...keys,
    summary: "List a tenant's keys, newest first",
    permission: "keys:read",
    query: pageQuery(slug),
    output: pageOf(key),
  },
  createKey: {
    method: "POST",
    ...keys,
    summary: "Issue a key",
    permission: "keys:write",
    action: "key.create",
    body: keyInput,
    output: newKey,
  },
  putKey: {
    method: "PUT",
    ...one,
    summary: "Change a key's name, scopes, limits or expiry",
    action: "key.put",
    body: keyPatch,
    output: key,
  },
  rotateKey: {
    method: "POST",
    ...one,
    path: "/tenants/{tenant}/keys/{key}/rotations",
    summary: "Give a key a new secret",
    action: "key.rotate",
    body: z.strictObject({
      overlapSeconds: whole(0, 30 * DAY_SECONDS)
        .default(DAY_SECONDS)
        .describe("No earlier secret works for longer than this"),
    }),
    output: newKey,
  },
  revokeKey: { method: "DELETE", ...one, summary: "Revoke a key", action: "key.revoke", output: key },
  listCallableModels: {
    method: "GET",
    path: "/tenants/{tenant}/models",
    params: tenantParams,
    summary: "List the models that a tenant can call now",
    permission: "tenants:read",
    output: listOf(callableModel),
  },
} as const satisfies Record<string, Route>;
