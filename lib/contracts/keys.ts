import { z } from "zod";
import { limits, limitsInput, pageOf, pageQuery, slug, text, time } from "./fields";
import type { Route } from "./route";
import { tenantParams } from "./tenants";

export const keyInput = z.strictObject({ name: text(200), limits: limitsInput.nullish() });
export type KeyInput = z.infer<typeof keyInput>;

export const key = z
  .object({
    id: z.string(),
    name: z.string(),
    hint: z.string().describe("The secret's last characters"),
    limits,
    createdAt: time,
    revokedAt: time.nullable(),
  })
  .meta({ id: "Key" });
export type Key = z.infer<typeof key>;

const newKey = key.extend({ secret: z.string().describe("Shown in this answer only") });
export type NewKey = z.infer<typeof newKey>;

const keys = { path: "/tenants/{tenant}/keys", params: tenantParams };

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
  revokeKey: {
    method: "DELETE",
    path: "/tenants/{tenant}/keys/{key}",
    params: tenantParams.extend({ key: slug }),
    summary: "Revoke a key",
    permission: "keys:write",
    action: "key.revoke",
    output: key,
  },
} as const satisfies Record<string, Route>;
