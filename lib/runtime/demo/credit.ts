import { createGrant } from "@/lib/billing/grants";
import { routes } from "@/lib/contracts/routes";
import { ONE, type Nanos } from "@/lib/core/money";
import { db } from "@/lib/stores/postgres";
import type { Stage } from "./stage";

/** Enough for the holds of a tenant's calls in flight. */
const RESERVE = 10n * ONE;
const LOTS = { trial: 20n, team: 50n, business: 100n, enterprise: 250n };

/** Grants credit to each tenant that `coming` charges would leave short, so that none runs dry by accident. */
export async function keepInCredit(stage: Stage, coming: Map<string, Nanos>, at: Date): Promise<void> {
  const accounts = await db().account.findMany({ where: { tenantId: { in: [...coming.keys()] } } });
  for (const { tenantId, balance } of accounts) {
    const short = RESERVE + coming.get(tenantId)! - balance;
    if (short <= 0n) continue;
    const lot = LOTS[stage.tenants.find(({ id }) => id === tenantId)!.plan];
    const amount = String(lot * (short / ONE / lot + 1n));
    const body = { amount, paid: amount, note: "Prepaid by invoice" };
    await stage.change("finance", routes.createGrant, (tx) => createGrant(tx, tenantId, body, undefined, at));
  }
}
