import { Redis } from "ioredis";
import { KEY_PREFIX } from "@/lib/admission/scripts";
import type { NewSigningKey } from "@/lib/contracts/signing-keys";
import type { UsageReport } from "@/lib/contracts/usage";
import { waitFor } from "@/lib/core/waiting";
import { cpuColumns } from "./compare";
import type { Installation } from "./installation";
import { runLoad } from "./load";
import { startPortkey } from "./peers";
import { peakMegabytes, stop, type Contender } from "./processes";
import { startInstantProvider } from "./provider";
import { takeTurns, type Entrant, type Plan } from "./rounds";
import { startWithCatalog } from "./sluice";
import { printTarget, rounded } from "./targets";
import { tokenSigner } from "./tokens";
import { workloadsOf } from "./workloads";

const TITLE = "Budgets and alerts for 10,000 tenants";
const TENANTS = Array.from({ length: 10_000 }, (_, index) => `tenant-${index}`);
const PATIENCE_MS = 120_000;

interface Side extends Entrant {
  /** Throws unless exactly the answered calls were booked, and the books are ok. */
  check(): Promise<void>;
}

async function switchAlertsOff(sluice: Installation): Promise<void> {
  const rules = await sluice.api<object>("GET", "/alert-rules");
  await sluice.api(
    "PUT",
    "/alert-rules",
    Object.fromEntries(Object.keys(rules).map((rule) => [rule, { enabled: false }])),
  );
}

/** Calls go round the tenants in turn, which is the worst case for batching. */
export async function startManyTenants(
  providerOrigin: string,
  dataFolder: string,
  budgets: boolean,
  env?: Record<string, string>,
): Promise<Side> {
  const sluice = await startWithCatalog(providerOrigin, dataFolder, env);
  if (budgets)
    await sluice.api("PUT", "/plans/bench/budgets/monthly", { amount: "500", alertAt: [50, 80, 100] });
  else await switchAlertsOff(sluice);
  await sluice.api(
    "POST",
    "/tenant-imports",
    ["id,plan,opening credit", ...TENANTS.map((id) => `${id},bench,1000`)].join("\n"),
  );
  const signingKey = await sluice.api<NewSigningKey>("POST", "/signing-keys", { name: "bench" });
  const tokens = TENANTS.map((tenant) => tokenSigner(signingKey, tenant)());
  const redis = new Redis(sluice.stores().REDIS_URL!);
  sluice.first.process.once("exit", () => redis.disconnect());
  redis.on("error", () => {});

  let [turn, calls] = [0, 0];
  const contender: Contender = {
    name: budgets ? "Sluice, with a blocking budget each and alerts" : "Sluice, without",
    ...sluice.first,
    stores: sluice.storePids(),
    headers: {},
    async finishRound(load): Promise<void> {
      if (load.failures > 0) throw new Error(`Sluice failed ${load.failures} calls`);
      calls += load.calls;
      await waitFor(async () => (await redis.xlen(`${KEY_PREFIX}journal`)) === 0, PATIENCE_MS);
    },
  };
  const workload = { ...workloadsOf("chat")[0]!, credential: () => tokens[turn++ % tokens.length]! };
  // A tenant's first call looks it up and makes its rows, which short rounds would measure over and over.
  while (turn < tokens.length) await contender.finishRound!(await runLoad(contender, workload, 1));
  return {
    contender,
    workload,
    async check(): Promise<void> {
      const { totals } = await sluice.api<UsageReport>("GET", "/usage?range=24h");
      if (totals.calls !== calls) throw new Error(`${calls} calls were answered, and ${totals.calls} booked`);
      if (!(await sluice.booksAreOk())) throw new Error("The books are not ok");
    },
  };
}

/**
 * One side at a time, since its folding goes on between rounds and would slow the other. Waiting for that to end
 * would let every process go cold.
 */
export async function measureManyTenants(only: string, plan: Plan, dataFolder: string): Promise<void> {
  if (!TITLE.includes(only)) return;
  console.log(`\n${TITLE}`);
  const provider = await startInstantProvider();
  const peer = { contender: await startPortkey(provider.origin), workload: workloadsOf("chat")[0]! };
  const rows: Record<string, object> = {};
  try {
    for (const budgets of [false, true]) {
      const side = await startManyTenants(provider.origin, `${dataFolder}-${budgets}`, budgets);
      try {
        const [ours, theirs] = await takeTurns([side, peer], plan);
        const ratio = ours!.perSecond / theirs!.perSecond;
        rows[side.contender.name] = {
          "calls/s": rounded(ours!.perSecond),
          "Portkey's": rounded(theirs!.perSecond),
          "x Portkey": rounded(ratio, 2),
          ...cpuColumns(ours!),
          "peak MB": rounded(peakMegabytes(side.contender)),
        };
        if (budgets) printTarget("10,000 tenants with budgets, x Portkey", ratio, { atLeast: 10 });
        await side.check();
      } finally {
        await stop(side.contender);
      }
    }
    console.table(rows);
  } finally {
    await stop(peer.contender);
    provider.close();
  }
}
