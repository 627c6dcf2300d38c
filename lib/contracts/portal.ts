import { z } from "zod";
import { text } from "./fields";
import type { Permission } from "./permissions";
import type { Route } from "./route";

/** What tenants' roles lose when a section of the portal is switched off. */
export const PORTAL_SECTIONS = {
  usage: ["usage:read"],
  calls: ["calls:read"],
  limits: ["limits:read"],
  rates: ["rates:read"],
  keys: ["keys:read", "keys:write"],
  ownKeys: ["own-keys:read", "own-keys:write"],
  playground: ["playground:use"],
  billing: ["billing:read"],
  members: ["members:read", "members:write"],
} as const satisfies Record<string, Permission[]>;
export type PortalSection = keyof typeof PORTAL_SECTIONS;

const section = z.enum(Object.keys(PORTAL_SECTIONS) as PortalSection[]);

export const portal = z
  .object({
    name: z.string().default("Sluice").describe("The operator's, as tenants see it"),
    closedSections: z.array(section).default([]),
    tenantMail: z.boolean().default(true).describe("Whether tenants' people are sent mail"),
  })
  .meta({ id: "Portal" });
export type Portal = z.infer<typeof portal>;

export const portalRoutes = {
  getPortal: {
    method: "GET",
    path: "/portal",
    summary: "Read how the portal looks and what it offers",
    permission: "preferences:read",
    output: portal,
  },
  putPortal: {
    method: "PUT",
    path: "/portal",
    summary: "Name the portal, and switch its sections or tenant mail off",
    permission: "preferences:write",
    action: "portal.put",
    body: z.strictObject({
      name: text(60).nullish(),
      closedSections: z.array(section).nullish(),
      tenantMail: z.boolean().nullish(),
    }),
    output: portal,
  },
} as const satisfies Record<string, Route>;
