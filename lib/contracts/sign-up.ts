import { z } from "zod";
import { grant, grantInput } from "./billing";
import { slug, text } from "./fields";
import { keyInput, newKey } from "./keys";
import type { Route } from "./route";
import { tenant } from "./tenants";

const signUpInput = z.strictObject({
  id: slug,
  name: text(200).nullish(),
  plan: slug,
  grant: grantInput.nullish().describe("Opening credit. Needs billing:write too"),
  key: keyInput.nullish().describe("A first key. Needs keys:write too"),
});
export type SignUpInput = z.infer<typeof signUpInput>;

const signedUp = z.object({ tenant, grant: grant.nullable(), key: newKey.nullable() });
export type SignedUp = z.infer<typeof signedUp>;

export const signUpRoutes = {
  signUp: {
    method: "POST",
    path: "/tenants",
    summary: "Create a tenant with its opening credit and first key, all or nothing",
    permission: "tenants:write",
    action: "tenant.sign-up",
    headers: z.object({
      "idempotency-key": text(255).optional().describe("For a day, a repeat gets the same answer"),
    }),
    body: signUpInput,
    output: signedUp,
  },
} as const satisfies Record<string, Route>;
