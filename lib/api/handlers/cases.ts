import { putPreferences, readPreferences } from "@/lib/catalog/preferences";
import type { Principal } from "@/lib/contracts/permissions";
import { reportsDb, withTenant, type Transaction } from "@/lib/stores/postgres";
import { exportCallsOf, readCallStanding } from "@/lib/support/cases/calls";
import { addMessage, addNote, openCase, putCase } from "@/lib/support/cases/cases";
import { readEvidence } from "@/lib/support/cases/evidence";
import { evidencePack } from "@/lib/support/cases/pack";
import { approveRefund, declineRefund, readCaseStanding, requestRefund } from "@/lib/support/cases/refunds";
import { listCases, readCase, readTenantsCase, requireCase, type Party } from "@/lib/support/cases/rows";
import { personBehind } from "../tokens/principal";
import { inTenant, requireAlso, type Handlers } from "./handler";

async function partyOf(tx: Transaction, principal: Principal): Promise<Party> {
  return {
    actor: principal.actor,
    isOperator: principal.role !== null,
    person: await personBehind(tx, principal),
  };
}

// A case must not be a way to read what a closed section or a token's scopes keep from someone.
export const caseHandlers = {
  listAllCases: ({ query }) => listCases(reportsDb(), query),
  getCase: ({ params }) => readCase(reportsDb(), params.case),
  putCase: ({ params, body }, tx) => putCase(tx, params.case, body),
  addCaseNote: async ({ params, principal, body }, tx) =>
    addNote(tx, params.case, await partyOf(tx, principal), body.text),
  getCaseStanding: ({ params }) => readCaseStanding(reportsDb(), params.case),
  requestRefund: async ({ params, principal, headers, body }, tx) =>
    requestRefund(tx, params.case, await partyOf(tx, principal), {
      ...body,
      idempotencyKey: headers["idempotency-key"],
    }),
  approveRefund: async ({ params, principal }, tx) => approveRefund(tx, params, await partyOf(tx, principal)),
  declineRefund: async ({ params, principal, body }, tx) =>
    declineRefund(tx, params, await partyOf(tx, principal), body.reason),
  getRefundRules: () => readPreferences(reportsDb(), "refund-rules"),
  putRefundRules: ({ body }, tx) => putPreferences(tx, "refund-rules", body),

  listCases: ({ params, query }) =>
    inTenant(params.tenant, (tx, tenant) => listCases(tx, { ...query, tenant })),
  async openCase({ params, principal, body }, tx) {
    requireAlso(principal, [body.topUp ? "billing:read" : "calls:read"], params);
    return openCase(tx, params.tenant, await partyOf(tx, principal), body);
  },
  getTenantCase: ({ params }) => withTenant(params.tenant, (tx) => readTenantsCase(tx, params.case)),
  addCaseMessage: async ({ params, principal, body }, tx) =>
    addMessage(tx, params.tenant, params.case, await partyOf(tx, principal), body.text),
  async getEvidence({ params, principal }) {
    const evidence = await withTenant(params.tenant, (tx) => readEvidence(tx, params.case));
    requireAlso(principal, evidence.topUp ? ["calls:read", "billing:read"] : ["calls:read"], params);
    return evidence;
  },
  exportEvidencePack({ params, principal }) {
    requireAlso(principal, ["calls:read", "billing:read"], params);
    return evidencePack(params.tenant, params.case);
  },
  async exportCaseCalls({ params, principal }) {
    requireAlso(principal, ["calls:read"], params);
    return exportCallsOf(await withTenant(params.tenant, (tx) => requireCase(tx, params.case)));
  },
  getCallStanding: ({ params }) =>
    withTenant(params.tenant, (tx) => readCallStanding(tx, params.tenant, params.call)),
} satisfies Partial<Handlers>;
