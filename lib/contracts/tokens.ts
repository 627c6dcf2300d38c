import { z } from "zod";
import { pageOf, pageQuery, slug, text, time, whole } from "./fields";
import { can, type Permission, PERMISSIONS, type Principal, roleAllows } from "./permissions";
import type { Route } from "./route";
import { tenantParams } from "./tenants";

const MOST_TOKEN_DAYS = 366;

export const permission = z.enum(Object.keys(PERMISSIONS) as Permission[]);

/** What `maker` may give a token. A tenant's token gets nothing that its owner could not have. */
export function grantableScopes(maker: Principal, tenantId: string | undefined): Permission[] {
  return permission.options.filter(
    (scope) => can(maker, scope, tenantId) && (tenantId === undefined || roleAllows("owner", scope)),
  );
}

export const tokenInput = z.strictObject({
  name: text(200),
  scopes: z
    .array(permission)
    .min(1, "must list at least one permission")
    .overwrite((scopes) => [...new Set(scopes)])
    .describe("What it may do, for as long as its maker may too"),
  expiresInDays: whole(1, MOST_TOKEN_DAYS).default(30),
});
export type TokenInput = z.infer<typeof tokenInput>;

const apiToken = z
  .object({
    id: z.string(),
    name: z.string(),
    hint: z.string().describe("The secret's last characters"),
    scopes: z.array(z.string()),
    status: z.enum(["active", "expired", "revoked"]),
    createdAt: time,
    madeBy: z
      .string()
      .describe("The actor that made it, or `operator` on a token that one made for a tenant"),
    expiresAt: time,
    lastUsedAt: time.nullable().describe("To the minute"),
  })
  .meta({ id: "ApiToken" });
export type ApiToken = z.infer<typeof apiToken>;

const newToken = apiToken.extend({ secret: z.string().describe("Shown in this answer only") });
export type NewToken = z.infer<typeof newToken>;

const list = {
  method: "GET",
  permission: "tokens:read",
  query: pageQuery(slug),
  output: pageOf(apiToken),
} as const;
const create = {
  method: "POST",
  permission: "tokens:write",
  action: "token.create",
  body: tokenInput,
  output: newToken,
} as const;
const revoke = {
  method: "DELETE",
  permission: "tokens:write",
  action: "token.revoke",
  output: apiToken,
} as const;
const ofTenant = { path: "/tenants/{tenant}/api-tokens", params: tenantParams };

export const tokenRoutes = {
  listTokens: { ...list, path: "/api-tokens", summary: "List operators' API tokens, newest first" },
  createToken: { ...create, path: "/api-tokens", summary: "Make an operator's API token" },
  revokeToken: {
    ...revoke,
    path: "/api-tokens/{token}",
    params: z.object({ token: slug }),
    summary: "Revoke an operator's API token, and those that it made",
  },
  listTenantTokens: { ...list, ...ofTenant, summary: "List a tenant's API tokens, newest first" },
  createTenantToken: { ...create, ...ofTenant, summary: "Make an API token for one tenant" },
  revokeTenantToken: {
    ...revoke,
    path: "/tenants/{tenant}/api-tokens/{token}",
    params: tenantParams.extend({ token: slug }),
    summary: "Revoke a tenant's API token, and those that it made",
  },
} as const satisfies Record<string, Route>;
