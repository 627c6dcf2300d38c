import type { Change } from "@/lib/audit/change";
import { createGrant } from "@/lib/billing/grants";
import { lockCatalog } from "@/lib/catalog/changes";
import { putModel } from "@/lib/catalog/models";
import { putPlan } from "@/lib/catalog/plans";
import { putProvider } from "@/lib/catalog/providers";
import { SIMULATOR_URL } from "@/lib/contracts/documents";
import type { ChangeRoute } from "@/lib/contracts/route";
import { routes } from "@/lib/contracts/routes";
import type { Transaction } from "@/lib/stores/postgres";
import { createKey } from "@/lib/tenants/keys";
import { putTenant } from "@/lib/tenants/tenants";
import { commitAndPublish, recordChange } from "./commit";

export const SIMULATOR = "simulator";
export const STARTER = "starter";
const PRICES = { input: "2", cacheRead: "0.5", cacheWrite: "2.5", cacheWriteLong: "4", output: "8" };
const LIMITS = { rpm: 120, inputTpm: 200_000, outputTpm: 100_000, concurrency: 20 };

interface Starter {
  key: string;
  model: string;
}

async function addStarter(tx: Transaction): Promise<Starter | null> {
  await lockCatalog(tx);
  // Audit rows are never deleted, so a starter that was removed does not come back.
  if (await tx.auditRow.findFirst({ select: { id: true } })) return null;

  const record = <T>({ action }: ChangeRoute, change: Change<T>): Promise<T> =>
    recordChange(tx, { actor: "system", action }, change);
  const route = { provider: SIMULATOR, model: SIMULATOR, prices: PRICES };
  await record(
    routes.putProvider,
    await putProvider(tx, SIMULATOR, { protocol: "openai", baseUrl: SIMULATOR_URL }),
  );
  await record(
    routes.putModel,
    await putModel(tx, SIMULATOR, { maxOutputTokens: 4096, contextWindow: 128_000, routes: [route] }),
  );
  await record(routes.putPlan, await putPlan(tx, STARTER, { models: [SIMULATOR], limits: LIMITS }));
  await record(routes.putTenant, await putTenant(tx, STARTER, { name: "Starter", plan: STARTER }));
  await record(
    routes.createGrant,
    await createGrant(tx, STARTER, { amount: "5", note: "To try the simulator" }),
  );
  const { secret } = await record(routes.createKey, await createKey(tx, STARTER, { name: "First run" }));
  return { key: secret, model: SIMULATOR };
}

/** Gives a new installation a tenant that can call the simulator at once. Null for any other. */
export async function createStarter(): Promise<Starter | null> {
  return (await commitAndPublish(addStarter)).result;
}
