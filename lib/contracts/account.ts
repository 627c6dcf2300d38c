import { z } from "zod";
import { OPERATOR_ROLES, TENANT_ROLES } from "./permissions";
import type { Route } from "./route";
import { password, personName } from "./setup";

const user = z.object({ id: z.string(), name: z.string(), email: z.string() });
export type AccountUser = z.infer<typeof user>;

const me = z
  .object({
    actor: z.string().describe("Its name in audit rows"),
    user: user
      .nullable()
      .describe("Null for the visitor of a portal link, and for a token that is no person's"),
    role: z.enum(OPERATOR_ROLES).nullable(),
    memberships: z.array(
      z.object({ tenant: z.string(), name: z.string().nullable(), role: z.enum(TENANT_ROLES) }),
    ),
    scopes: z.array(z.string()).nullable().describe("Narrows what its roles allow"),
    closed: z.array(z.string()).describe("Permissions that its tenants' roles do not give it"),
  })
  .meta({ id: "Me" });

export const accountRoutes = {
  getMe: {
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
