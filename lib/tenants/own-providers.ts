import type { Change } from "@/lib/audit/change";
import { accountAfter, type AccountFields } from "@/lib/catalog/accounts";
import { publishedProvider } from "@/lib/catalog/providers";
import { vendorOf } from "@/lib/catalog/vendors";
import { ownProviderId, tenantDocument, type PublishedProvider } from "@/lib/contracts/documents";
import type { Deleted } from "@/lib/contracts/fields";
import {
  MOST_OWN_PROVIDERS,
  ownProvider,
  type OwnProvider,
  type OwnProviderInput,
} from "@/lib/contracts/own-providers";
import { requiredAtCreation } from "@/lib/contracts/patch";
import { SluiceError } from "@/lib/core/errors";
import type { OwnProvider as OwnRow } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import { reportsDb, withTenant, type Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "./tenants";

type OwnFields = AccountFields & Pick<OwnRow, "id" | "tenantId" | "vendor" | "keySetAt">;

export function publishedOwnProvider(row: Omit<OwnRow, "createdAt">): PublishedProvider {
  return { ...publishedProvider({ ...row, tenant: row.tenantId, groups: [], reserved: [] }), own: true };
}

/** Parsing drops the credential, for audit rows too. */
function viewOf(row: OwnRow): OwnProvider {
  return ownProvider.parse({
    ...publishedOwnProvider(row),
    id: row.id.slice(ownProviderId(row.tenantId, "").length),
    provider: row.id,
    keySetAt: row.keySetAt.toISOString(),
    createdAt: row.createdAt.toISOString(),
  });
}

export async function listOwnProviders(
  tenantId: string,
): Promise<{ items: OwnProvider[]; allowed: boolean; feePercent: string }> {
  const { planId, rows } = await withTenant(tenantId, async (tx) => ({
    planId: (await requireTenant(tx, tenantId)).planId,
    rows: await tx.ownProvider.findMany({ where: { tenantId }, orderBy: { id: "asc" } }),
  }));
  const plan = await reportsDb().plan.findUniqueOrThrow({ where: { id: planId } });
  return { items: rows.map(viewOf), allowed: plan.allowOwnKeys, feePercent: plan.ownKeyFeePercent };
}

/** The provider as it is, and as a PUT of `input` would leave it. Throws if that PUT is not allowed. */
export async function draftOwnProvider(
  tx: Transaction,
  tenantId: string,
  name: string,
  input: OwnProviderInput,
): Promise<{ current: OwnRow | null; draft: OwnFields }> {
  const { planId } = await requireTenant(tx, tenantId);
  if (!(await tx.plan.findUniqueOrThrow({ where: { id: planId } })).allowOwnKeys)
    throw new SluiceError("forbidden", `The plan ${planId} does not allow own keys. Set its allowOwnKeys.`);
  const id = ownProviderId(tenantId, name);
  const rows = await tx.ownProvider.findMany({ where: { tenantId } });
  const current = rows.find((row) => row.id === id) ?? null;
  if (!current && rows.length >= MOST_OWN_PROVIDERS)
    throw new SluiceError(
      "conflict",
      `A tenant has at most ${MOST_OWN_PROVIDERS} providers. Remove one first.`,
    );

  const account = accountAfter(id, current, input);
  const stays = current?.baseUrl === account.baseUrl && current.protocol === account.protocol;
  const { vendor = stays ? current.vendor : null } = input;
  const draft = {
    ...account,
    id,
    tenantId,
    vendor: vendor ?? vendorOf(account.protocol, account.baseUrl),
    keySetAt: requiredAtCreation("apiKey", input.apiKey ? new Date() : current?.keySetAt),
  };
  return { current, draft };
}

function changeOf<T>(result: T, row: OwnRow, before: OwnRow | null, after: OwnRow | null): Change<T> {
  return {
    result,
    subject: `tenants/${row.tenantId}/providers/${viewOf(row).id}`,
    tenantId: row.tenantId,
    before: before && viewOf(before),
    after: after && viewOf(after),
    documents: [tenantDocument(row.tenantId)],
  };
}

export async function putOwnProvider(
  tx: Transaction,
  tenantId: string,
  name: string,
  input: OwnProviderInput,
): Promise<Change<OwnProvider>> {
  await lockAlone(tx, tenantDocument(tenantId));
  const { current, draft } = await draftOwnProvider(tx, tenantId, name, input);
  const row = await tx.ownProvider.upsert({ where: { id: draft.id }, create: draft, update: draft });
  return changeOf(viewOf(row), row, current, row);
}

export async function deleteOwnProvider(
  tx: Transaction,
  tenantId: string,
  name: string,
): Promise<Change<Deleted>> {
  await lockAlone(tx, tenantDocument(tenantId));
  const where = { id: ownProviderId(tenantId, name) };
  const row = await tx.ownProvider.findUnique({ where });
  if (!row) throw new SluiceError("not_found", `The tenant ${tenantId} has no provider ${name}.`);
  await tx.ownProvider.delete({ where });
  return changeOf({ id: name, deleted: true }, row, row, null);
}
