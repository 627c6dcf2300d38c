import { reportsDb } from "@/lib/stores/postgres";
import { createToken, listTokens, revokeToken } from "../tokens/tokens";
import { forTenant, type Handlers } from "./handler";

export const tokenHandlers = {
  listTokens: ({ query }) => listTokens(reportsDb(), null, query),
  createToken: ({ principal, body }, tx) => createToken(tx, null, principal, body),
  revokeToken: ({ params }, tx) => revokeToken(tx, null, params.token),
  listTenantTokens: forTenant(listTokens),
  createTenantToken: ({ params, principal, body }, tx) => createToken(tx, params.tenant, principal, body),
  revokeTenantToken: ({ params }, tx) => revokeToken(tx, params.tenant, params.token),
} satisfies Partial<Handlers>;
