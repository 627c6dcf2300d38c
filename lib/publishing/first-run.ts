import { readPreferences } from "@/lib/catalog/preferences";
import type { FirstRun } from "@/lib/contracts/first-run";
import type { Transaction } from "@/lib/stores/postgres";
import { SIMULATOR, STARTER } from "./starter";

export async function getFirstRun(tx: Transaction): Promise<FirstRun> {
  const besides = (id: string): { where: { id: { not: string } } } => ({ where: { id: { not: id } } });
  const tenant = await tx.tenant.findFirst({
    ...besides(STARTER),
    orderBy: { createdAt: "desc" },
    include: { account: true, keys: { where: { revokedAt: null }, take: 1 } },
  });
  // Without an order, which would sort every entry to find one.
  const charges = await tx.$queryRaw<unknown[]>`
    SELECT 1 AS found FROM entries WHERE kind = 'charge' AND tenant_id <> ${STARTER} LIMIT 1`;
  return {
    ...(await readPreferences(tx, "first-run")),
    tenant: tenant?.id ?? null,
    done: {
      provider: (await tx.provider.count(besides(SIMULATOR))) > 0,
      model: (await tx.model.count(besides(SIMULATOR))) > 0,
      plan: (await tx.plan.count(besides(STARTER))) > 0,
      tenant: tenant !== null,
      credit: (tenant?.account?.balance ?? 0n) > 0n,
      key: Boolean(tenant?.keys.length),
      call: charges.length > 0,
    },
  };
}
