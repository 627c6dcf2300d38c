import { z } from "zod";
import { OPERATOR_ROLES, TENANT_ROLES } from "./permissions";
import type { Route } from "./route";
import { password, personName } from "./setup";
import { portalView } from "./support";
import { permission } from "./tokens";

const user = z.object({ id: z.string(), name: z.string(), email: z.string() });
export type AccountUser = z.infer<typeof user>;

const me = z
  .object({
    actor: z.string().describe("Its name in audit rows"),
    user: user.nullable().describe("Null for a token, and for the visitor of a portal link"),
    role: z.enum(OPERATOR_ROLES).nullable(),
    memberships: z.array(
      z.object({ tenant: z.string(), name: z.string().nullable(), role: z.enum(TENANT_ROLES) }),
    ),
    scopes: z.array(permission).nullable().describe("Narrows what its roles allow. Null narrows nothing"),
    closed: z.array(permission).describe("What the operator has switched off for tenants' roles"),
    view: portalView.optional().describe("Set while an operator views a portal as its tenant"),
  })
  .meta({ id: "Principal" });

export const accountRoutes = {
  getPrincipal: {
    method: "GET",
    path: "/me",
    summary: "Tell who is asking, and with which roles",
    permission: "signed-in",
    output: me,
  },
  putMe: {
    method: "PUT",
    path: "/me",
    summary: "Change your name",
    permission: "signed-in",
    action: "user.rename",
    body: z.strictObject({ name: personName }),
    output: user,
  },
  changePassword: {
    method: "PUT",
    path: "/me/password",
    summary: "Change your password, and end your other sessions",
    permission: "signed-in",
    action: "password.change",
    body: z.strictObject({ current: z.string().max(1000), password }),
    output: user,
  },
} as const satisfies Record<string, Route>;
