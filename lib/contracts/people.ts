import { z } from "zod";
import { deleted, listOf, slug, text, time } from "./fields";
import { OPERATOR_ROLES, TENANT_ROLES } from "./permissions";
import type { Route } from "./route";
import { email } from "./setup";
import { tenantParams } from "./tenants";

const anyRole = z.enum([...OPERATOR_ROLES, ...TENANT_ROLES]);
const operatorRole = z.enum(OPERATOR_ROLES);
const tenantRole = z.enum(TENANT_ROLES);

const person = z
  .object({ id: z.string(), name: z.string(), email: z.string(), role: anyRole, createdAt: time })
  .meta({ id: "Person" });
export type Person = z.infer<typeof person>;

const invitation = z
  .object({ id: z.string(), email: z.string(), role: anyRole, mailed: z.boolean(), expiresAt: time })
  .meta({ id: "Invitation" });
export type Invitation = z.infer<typeof invitation>;

const sentInvitation = invitation.extend({
  url: z
    .string()
    .nullable()
    .describe("Null if it went by mail. Otherwise shown in this answer only, to pass on"),
});
export type SentInvitation = z.infer<typeof sentInvitation>;

const link = z
  .object({ url: z.string().describe("Works once, and is shown in this answer only"), expiresAt: time })
  .meta({ id: "Link" });
export type Link = z.infer<typeof link>;

const portalLinkInput = z.strictObject({
  role: tenantRole.default("viewer"),
  name: text(200).default("anonymous").describe("The visitor, as audit rows will name them"),
  page: z
    .string()
    .max(500)
    .regex(/^(\/[\w-]+)*\/?(\?[\x21-\x7e]*)?$/, "must be a path below the tenant's portal, such as /keys")
    .default(""),
});
export type PortalLinkInput = z.infer<typeof portalLinkInput>;

const operator = {
  path: "/people/{person}",
  params: z.object({ person: slug }),
  permission: "people:write",
} as const;
const operatorInvitation = { params: z.object({ invitation: slug }), permission: "people:write" } as const;
const member = {
  path: "/tenants/{tenant}/members/{person}",
  params: tenantParams.extend({ person: slug }),
  permission: "members:write",
} as const;
const memberInvitation = {
  params: tenantParams.extend({ invitation: slug }),
  permission: "members:write",
} as const;

export const peopleRoutes = {
  listPeople: {
    method: "GET",
    path: "/people",
    summary: "List the operator's people",
    permission: "people:read",
    output: listOf(person),
  },
  putPerson: {
    method: "PUT",
    ...operator,
    summary: "Change an operator's role",
    action: "person.put",
    body: z.strictObject({ role: operatorRole }),
    output: person,
  },
  removePerson: {
    method: "DELETE",
    ...operator,
    summary: "Take an operator's role away",
    action: "person.remove",
    output: deleted,
  },
  createResetLink: {
    method: "POST",
    ...operator,
    path: "/people/{person}/reset-links",
    summary: "Make a link that sets the password of an operator or a tenant's member",
    action: "password.link",
    output: link,
  },
  listInvitations: {
    method: "GET",
    path: "/invitations",
    summary: "List the open invitations of operators",
    permission: "people:read",
    output: listOf(invitation),
  },
  invitePerson: {
    method: "POST",
    path: "/invitations",
    summary: "Invite an operator",
    permission: "people:write",
    action: "invitation.create",
    body: z.strictObject({ email, role: operatorRole }),
    output: sentInvitation,
  },
  resendInvitation: {
    method: "POST",
    ...operatorInvitation,
    path: "/invitations/{invitation}/resend",
    summary: "Replace an operator's invitation link",
    action: "invitation.resend",
    output: sentInvitation,
  },
  revokeInvitation: {
    method: "DELETE",
    ...operatorInvitation,
    path: "/invitations/{invitation}",
    summary: "Revoke an operator's invitation",
    action: "invitation.revoke",
    output: deleted,
  },

  listMembers: {
    method: "GET",
    path: "/tenants/{tenant}/members",
    params: tenantParams,
    summary: "List a tenant's members",
    permission: "members:read",
    output: listOf(person),
  },
  putMember: {
    method: "PUT",
    ...member,
    summary: "Change a member's role",
    action: "member.put",
    body: z.strictObject({ role: tenantRole }),
    output: person,
  },
  removeMember: {
    method: "DELETE",
    ...member,
    summary: "Remove a member",
    action: "member.remove",
    output: deleted,
  },
  listMemberInvitations: {
    method: "GET",
    path: "/tenants/{tenant}/invitations",
    params: tenantParams,
    summary: "List a tenant's open invitations",
    permission: "members:read",
    output: listOf(invitation),
  },
  inviteMember: {
    method: "POST",
    path: "/tenants/{tenant}/invitations",
    params: tenantParams,
    summary: "Invite a member",
    permission: "members:write",
    action: "invitation.create",
    body: z.strictObject({ email, role: tenantRole }),
    output: sentInvitation,
  },
  resendMemberInvitation: {
    method: "POST",
    ...memberInvitation,
    path: "/tenants/{tenant}/invitations/{invitation}/resend",
    summary: "Replace a member's invitation link",
    action: "invitation.resend",
    output: sentInvitation,
  },
  revokeMemberInvitation: {
    method: "DELETE",
    ...memberInvitation,
    path: "/tenants/{tenant}/invitations/{invitation}",
    summary: "Revoke a member's invitation",
    action: "invitation.revoke",
    output: deleted,
  },
  createPortalLink: {
    method: "POST",
    path: "/tenants/{tenant}/portal-links",
    params: tenantParams,
    summary: "Make a link that opens a tenant's portal without an account",
    permission: "portal-links:write",
    action: "portal.link",
    body: portalLinkInput,
    output: link,
  },
} as const satisfies Record<string, Route>;
