import type { Change } from "@/lib/audit/change";
import { patched, type Patch } from "@/lib/contracts/patch";
import { billingDetails, type BillingDetails } from "@/lib/contracts/payments";
import { lockAccount } from "@/lib/ledger/accounts";
import type { Statements, Transaction } from "@/lib/stores/postgres";

/** What a tenant has not filled in is null. */
export async function readBillingDetails(tx: Statements, tenantId: string): Promise<BillingDetails> {
  const [row] = await tx.$queryRaw<{ details: unknown }[]>`
    SELECT details FROM payers WHERE tenant_id = ${tenantId}`;
  return billingDetails.parse(row?.details ?? {});
}

export async function putBillingDetails(
  tx: Transaction,
  tenantId: string,
  patch: Patch<BillingDetails>,
): Promise<Change<BillingDetails>> {
  await lockAccount(tx, tenantId);
  const before = await readBillingDetails(tx, tenantId);
  const details = billingDetails.parse(patched(before, patch));
  await tx.payer.upsert({ where: { tenantId }, create: { tenantId, details }, update: { details } });
  const subject = `tenants/${tenantId}/billing-details`;
  return { result: details, subject, tenantId, before, after: details, documents: [] };
}
