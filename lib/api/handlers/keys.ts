import { signUp } from "@/lib/billing/sign-up";
import { putPreferences } from "@/lib/catalog/preferences";
import { getFirstRun } from "@/lib/publishing/first-run";
import { reportsDb } from "@/lib/stores/postgres";
import { createKey, listKeys, putKey, revokeKey, rotateKey } from "@/lib/tenants/keys";
import { createSigningKey, listSigningKeys, revokeSigningKey } from "@/lib/tenants/signing-keys";
import { requireTenant } from "@/lib/tenants/tenants";
import { getReceipt, listCallableModels, mintPlaygroundToken } from "../playground";
import { forTenant, inTenant, requireAlso, type Handlers } from "./handler";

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
    if (body.grant) requireAlso(principal, ["billing:write"], { field: "grant" });
    if (body.key) requireAlso(principal, ["keys:write"], { field: "key" });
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
    inTenant(params.tenant, async (tx) => ({ receipt: await getReceipt(tx, params.tenant, params.call) })),

  getFirstRun: () => getFirstRun(reportsDb()),
  putFirstRun: ({ body }, tx) => putPreferences(tx, "first-run", body),
} satisfies Partial<Handlers>;
