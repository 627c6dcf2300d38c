import type { SavedCard, TopUpOptions } from "@/lib/contracts/top-ups";
import { reportsDb, withTenant } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";
import { readAutomatic } from "./automatic";
import { listPacks } from "./packs";
import { readStripeSettings } from "./stripe";

export async function readOptions(tenantId: string): Promise<TopUpOptions> {
  const packs = (await readStripeSettings(reportsDb())).selling ? await listPacks(reportsDb()) : [];
  return withTenant(tenantId, async (tx) => {
    await requireTenant(tx, tenantId);
    const card = (await tx.payer.findUnique({ where: { tenantId } }))?.card as SavedCard | undefined;
    return { packs, card: card ?? null, automatic: await readAutomatic(tx, tenantId) };
  });
}
