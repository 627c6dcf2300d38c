import type { PublishedProvider } from "@/lib/contracts/documents";
import type { ProviderLimitName } from "@/lib/core/limits";
import { groupBy } from "@/lib/core/lists";
import type { Transaction } from "@/lib/stores/postgres";

/** Tenants that reach the same providers, taken together. */
export interface Cohort {
  tenants: number;
  /** By limit: the sum over the tenants that have it, and how many do. */
  limits: Record<ProviderLimitName, [sum: number | null, tenants: number]>;
}

interface CohortRow extends Cohort {
  plan: string;
  vendors: string[] | null;
  regions: string[] | null;
  /** Set for a tenant that has a dedicated provider. */
  tenant: string | null;
  /** The "protocol vendor" of its own providers, unless it falls back to ours. */
  own: string[] | null;
}

/** An observed tenant's limits never refuse, so it counts as having none. */
function readCohorts(tx: Transaction): Promise<CohortRow[]> {
  return tx.$queryRaw`
    WITH own AS (
      SELECT tenant_id AS id, array_agg(DISTINCT protocol || ' ' || vendor) AS kinds FROM own_providers GROUP BY 1
    ), terms AS MATERIALIZED (
      SELECT plan_id AS plan, coalesce(tenant.vendors, plan.vendors) AS vendors,
        coalesce(tenant.regions, plan.regions) AS regions,
        CASE WHEN tenant.id IN (SELECT dedicated_to FROM providers) THEN tenant.id END AS tenant,
        CASE WHEN allow_own_keys AND NOT own_key_fallback THEN kinds END AS own,
        CASE WHEN NOT coalesce(tenant.observe, plan.observe) THEN plan.limits || tenant.limits END AS limits
      FROM tenants AS tenant LEFT JOIN own USING (id) JOIN plans AS plan ON plan.id = plan_id
      WHERE NOT suspended
    )
    SELECT plan, vendors, regions, tenant, own, count(*)::int AS tenants, json_build_object(
      'rpm', ARRAY[sum(rpm), count(rpm)], 'rpd', ARRAY[sum(rpd), count(rpd)],
      'inputTpm', ARRAY[sum("inputTpm"), count("inputTpm")], 'inputTpd', ARRAY[sum("inputTpd"), count("inputTpd")],
      'outputTpm', ARRAY[sum("outputTpm"), count("outputTpm")], 'outputTpd', ARRAY[sum("outputTpd"), count("outputTpd")],
      'tpm', ARRAY[sum("inputTpm" + "outputTpm"), count("inputTpm" + "outputTpm")]) AS limits
    FROM terms, jsonb_to_record(coalesce(limits, '{}')) AS sold(
      rpm float8, rpd float8, "inputTpm" float8, "inputTpd" float8, "outputTpm" float8, "outputTpd" float8)
    GROUP BY 1, 2, 3, 4, 5`;
}

function mayUse({ tenant, vendors, regions }: CohortRow, provider: PublishedProvider): boolean {
  return (
    (provider.tenant === null || provider.tenant === tenant) &&
    (vendors?.includes(provider.vendor) ?? true) &&
    (regions?.some((region) => region === provider.region) ?? true)
  );
}

/** By provider: the tenants whose calls can reach it. */
export async function readCustomers(
  tx: Transaction,
  providers: PublishedProvider[],
): Promise<Map<string, Cohort[]>> {
  const [cohorts, plans, routes] = await Promise.all([
    readCohorts(tx),
    tx.plan.findMany(),
    tx.route.findMany(),
  ]);
  const byId = new Map(providers.map((provider) => [provider.id, provider]));
  const routesOf = groupBy(routes, (route) => route.modelId);
  const modelsOf = new Map(plans.map((plan) => [plan.id, plan.models as string[] | null]));
  const customers = new Map<string, Cohort[]>(providers.map(({ id }) => [id, []]));
  for (const cohort of cohorts) {
    const reached = (modelsOf.get(cohort.plan) ?? [...routesOf.keys()]).flatMap((model) => {
      const serving = (routesOf.get(model) ?? []).flatMap((route) => byId.get(route.providerId) ?? []);
      return serving.some(({ protocol, vendor }) => cohort.own?.includes(`${protocol} ${vendor}`))
        ? []
        : serving;
    });
    for (const provider of new Set(reached))
      if (mayUse(cohort, provider)) customers.get(provider.id)!.push(cohort);
  }
  return customers;
}
