import { createKey, listKeys, revokeKey } from "@/lib/tenants/keys";
import { forTenant, type Handlers } from "./handler";

export const keyHandlers = {
  listKeys: forTenant(listKeys),
  createKey: ({ params, body }, tx) => createKey(tx, params.tenant, body),
  revokeKey: ({ params }, tx) => revokeKey(tx, params.tenant, params.key),
} satisfies Partial<Handlers>;
