import { expireGrants } from "@/lib/billing/expiries";
import { createGrant } from "@/lib/billing/grants";
import { rearrangeAccounts } from "@/lib/billing/rearrange";
import { renewDue } from "@/lib/billing/renewals";
import { routes } from "@/lib/contracts/routes";
import { ONE, parseDecimal, type Nanos } from "@/lib/core/money";
import { db } from "@/lib/stores/postgres";
import type { Stage } from "./stage";

/** Enough for the holds of a tenant's calls in flight. */
const RESERVE = 10n * ONE;
const LOTS = { trial: 20n, team: 50n, business: 100n, enterprise: 250n };

/** Grants credit to each tenant that `coming` charges would leave short, so that none runs dry by accident. */
export async function keepInCredit(stage: Stage, coming: Map<string, Nanos>, at: Date): Promise<void> {
  const accounts = await db().account.findMany({
    where: { tenantId: { in: [...coming.keys()] } },
    include: { tenant: true },
  });
  for (const { tenantId, balance, tenant } of accounts) {
    const short = RESERVE + coming.get(tenantId)! - balance - parseDecimal(tenant.creditLimit ?? "0");
    if (short <= 0n) continue;
    const lot = LOTS[stage.tenants.find(({ id }) => id === tenantId)!.plan];
    const amount = String(lot * (short / ONE / lot + 1n));
    const body = { amount, paid: amount, note: "Prepaid by invoice" };
    await stage.change("finance", routes.createGrant, (tx) => createGrant(tx, tenantId, body, undefined, at));
  }
}

/** Does what the worker would have done by that time of the history. */
export async function renewAndExpire(atMs: number): Promise<void> {
  const { count } = await db().rearrangement.updateMany({ data: { queuedAt: new Date(atMs) } });
  if (count > 0) await rearrangeAccounts();
  await expireGrants(atMs, new Map());
  await renewDue(atMs);
}
