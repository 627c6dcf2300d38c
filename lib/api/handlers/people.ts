import { db } from "@/lib/stores/postgres";
import { changePassword, rename } from "../people/account";
import { invite, listInvitations, resendInvitation, revokeInvitation } from "../people/invitations";
import { createResetLink } from "../people/resets";
import { listMembers, listPeople, removed, setMemberRole, setOperatorRole } from "../people/roles";
import { createPortalLink } from "../people/visits";
import { personBehind } from "../tokens/principal";
import { inTenant, type Handlers } from "./handler";

export const peopleHandlers = {
  getPrincipal: async ({ principal }) => principal,
  putMe: ({ principal, body }, tx) => rename(tx, principal, body.name),
  changePassword: ({ principal, body }, tx) => changePassword(tx, principal, body.password),

  listPeople,
  putPerson: ({ params, body }, tx) => setOperatorRole(tx, params.person, body.role),
  removePerson: async ({ params }, tx) => removed(tx, await setOperatorRole(tx, params.person, null)),
  createResetLink: async ({ principal, params }, tx) =>
    createResetLink(tx, params.person, (await personBehind(tx, principal))?.id),
  listInvitations: () => listInvitations(db(), null),
  invitePerson: ({ principal, body }, tx) => invite(tx, principal, null, body),
  resendInvitation: ({ principal, params }, tx) => resendInvitation(tx, principal, null, params.invitation),
  revokeInvitation: ({ params }, tx) => revokeInvitation(tx, null, params.invitation),

  listMembers: ({ params }) => inTenant(params.tenant, listMembers),
  putMember: ({ principal, params, body }, tx) => setMemberRole(tx, principal, params, body.role),
  removeMember: async ({ principal, params }, tx) =>
    removed(tx, await setMemberRole(tx, principal, params, null)),
  listMemberInvitations: ({ params }) => inTenant(params.tenant, listInvitations),
  inviteMember: ({ principal, params, body }, tx) => invite(tx, principal, params.tenant, body),
  resendMemberInvitation: ({ principal, params }, tx) =>
    resendInvitation(tx, principal, params.tenant, params.invitation),
  revokeMemberInvitation: ({ params }, tx) => revokeInvitation(tx, params.tenant, params.invitation),
  createPortalLink: ({ params, body }, tx) => createPortalLink(tx, params.tenant, body),
} satisfies Partial<Handlers>;
