import { signUp } from "@/lib/billing/sign-up";
import { putPreferences } from "@/lib/catalog/preferences";
import { can, type Permission, type Principal } from "@/lib/contracts/permissions";
import { SluiceError } from "@/lib/core/errors";
import { getFirstRun } from "@/lib/publishing/first-run";
import { reportsDb, withTenant } from "@/lib/stores/postgres";
import { createKey, listKeys, putKey, revokeKey, rotateKey } from "@/lib/tenants/keys";
import { createSigningKey, listSigningKeys, revokeSigningKey } from "@/lib/tenants/signing-keys";
import { requireTenant } from "@/lib/tenants/tenants";
import { getReceipt, listCallableModels, mintPlaygroundToken } from "../playground";
import { forTenant, type Handlers } from "./handler";

function requireFor(field: string, principal: Principal, permission: Permission): void {
  if (can(principal, permission)) return;
  throw new SluiceError(
    "forbidden",
    `${field} needs the permission ${permission}, which you do not have.`,
    field,
  );
}

export const keyHandlers = {
  listKeys: forTenant(listKeys),
  createKey: ({ params, body }, tx) => createKey(tx, params.tenant, body),
  putKey: ({ params, body }, tx) => putKey(tx, params.tenant, params.key, body),
  rotateKey: ({ params, body }, tx) => rotateKey(tx, params.tenant, params.key, body.overlapSeconds),
  revokeKey: ({ params }, tx) => revokeKey(tx, params.tenant, params.key),

  listSigningKeys: ({ query }) => listSigningKeys(reportsDb(), query),
  createSigningKey: ({ body }, tx) => createSigningKey(tx, body.name),
  revokeSigningKey: ({ params }, tx) => revokeSigningKey(tx, params.signingKey),
  signUp({ body, headers, principal }, tx) {
    if (body.grant) requireFor("grant", principal, "billing:write");
    if (body.key) requireFor("key", principal, "keys:write");
    return signUp(tx, body, headers["idempotency-key"]);
  },

  async listCallableModels({ params }) {
    await requireTenant(reportsDb(), params.tenant);
    return { items: await listCallableModels(params.tenant) };
  },
  async createPlaygroundToken({ params, principal }) {
    await requireTenant(reportsDb(), params.tenant);
    return mintPlaygroundToken(params.tenant, principal);
  },
  getPlaygroundReceipt: ({ params }) =>
    withTenant(params.tenant, async (tx) => {
      await requireTenant(tx, params.tenant);
      return { receipt: await getReceipt(tx, params.tenant, params.call) };
    }),

  getFirstRun: () => getFirstRun(reportsDb()),
  putFirstRun: ({ body }, tx) => putPreferences(tx, "first-run", body),
} satisfies Partial<Handlers>;
