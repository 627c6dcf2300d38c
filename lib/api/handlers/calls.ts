import type { CallFilters } from "@/lib/contracts/calls";
import type { Download } from "@/lib/contracts/route";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { reportsDb, withTenant } from "@/lib/stores/postgres";
import { explainCall } from "@/lib/support/explain/call";
import { requireTenant } from "@/lib/tenants/tenants";
import { exportCalls } from "@/lib/usage/call-export";
import { listCalls, resolveSearch, type CallSearch } from "@/lib/usage/call-search";
import { requireKept } from "@/lib/usage/retired";
import type { Handlers } from "./handler";

async function searchOf(filters: CallFilters, byOperator: boolean): Promise<CallSearch | null> {
  const { from, to, provider } = filters;
  if (provider && !byOperator)
    throw new SluiceError("forbidden", "Only the operator can filter by provider.", "provider");
  if (from && to && Date.parse(to) <= Date.parse(from)) throw invalidField("to", "must be after from");
  return resolveSearch(filters, byOperator);
}

async function tenantsSearch(
  tenant: string,
  filters: CallFilters,
  byOperator: boolean,
): Promise<CallSearch | null> {
  await withTenant(tenant, (tx) => requireTenant(tx, tenant));
  return searchOf({ ...filters, tenant }, byOperator);
}

async function fileOf(name: string, search: CallSearch | null, byOperator: boolean): Promise<Download> {
  // A file cannot say that it lacks part of its range.
  if (search?.from) await requireKept(reportsDb(), Date.parse(search.from));
  return { mediaType: "text/csv; charset=utf-8", name, body: exportCalls(search, byOperator) };
}

export const callHandlers = {
  listAllCalls: async ({ query }) => listCalls(await searchOf(query, true), query),
  listCalls: async ({ params, query, principal }) =>
    listCalls(await tenantsSearch(params.tenant, query, principal.role !== null), query),
  exportAllCalls: async ({ query }) => fileOf("calls.csv", await searchOf(query, true), true),
  async exportCalls({ params: { tenant }, query, principal }) {
    const byOperator = principal.role !== null && query.view !== "tenant";
    return fileOf(`calls-${tenant}.csv`, await tenantsSearch(tenant, query, byOperator), byOperator);
  },
  getCall: ({ params }) => explainCall(params.call),
  getTenantCall: ({ params }) => explainCall(params.call, params.tenant),
} satisfies Partial<Handlers>;
