import { z } from "zod";
import { OPERATOR_ROLES, TENANT_ROLES } from "./permissions";
import type { Route } from "./route";
import { portalView } from "./support";
import { permission } from "./tokens";

export const principalRoutes = {
  getPrincipal: {
    method: "GET",
    path: "/principal",
    summary: "Read who is asking, and with which roles",
    permission: "signed-in",
    output: z.object({
      actor: z.string().describe("Its name in audit rows"),
      user: z.object({ id: z.string(), name: z.string(), email: z.string() }).nullable(),
      role: z.enum(OPERATOR_ROLES).nullable(),
      memberships: z.array(
        z.object({ tenant: z.string(), name: z.string().nullable(), role: z.enum(TENANT_ROLES) }),
      ),
      scopes: z.array(permission).nullable().describe("Narrows what its roles allow. Null narrows nothing"),
      closed: z.array(permission).describe("What the operator has switched off for tenants' roles"),
      view: portalView.optional().describe("Set while an operator views a portal as its tenant"),
    }),
  },
} as const satisfies Record<string, Route>;
