import { PROTOCOLS } from "@/lib/contracts/providers";
import type { NewSigningKey } from "@/lib/contracts/signing-keys";
import type { UsageReport } from "@/lib/contracts/usage";
import { LIMIT_NAMES } from "@/lib/core/limits";
import { formatDecimal, parseDecimal } from "@/lib/core/money";
import { GRANT, Installation, type SluiceProcess } from "./installation";
import type { Contender } from "./processes";
import { tokenSigner } from "./tokens";
import { modelOf } from "./workloads";

/** The provider's usage at the prices below, plus 20%: (250 x 2 + 100 x 8) x 1.2 millionths. */
const CHARGE = parseDecimal("0.00156");
/** Every limit is checked, and none is reached. */
const LIMITS = Object.fromEntries(LIMIT_NAMES.map((name) => [name, name === "concurrency" ? 1000 : 1e12]));
/** The provider's too, so that every call pays for its fair share being worked out. */
const PROVIDER_LIMITS = { rpm: 1e12, inputTpm: 1e12, outputTpm: 1e12 };

export interface Sluice extends Contender {
  signToken(): string;
  /** Throws unless exactly the answered calls were booked and charged. Returns their count. */
  checkCharged(): Promise<number>;
  /** The same, and unless all the books are ok. */
  checkBooked(): Promise<number>;
}

/** A provider and a model for each protocol, and a plan. */
export async function addCatalog(sluice: Installation, providerOrigin: string, plan: string): Promise<void> {
  for (const protocol of PROTOCOLS) {
    const baseUrl = protocol === "openai" ? `${providerOrigin}/v1` : providerOrigin;
    const provider = { protocol, baseUrl, apiKey: "provider-key", limits: PROVIDER_LIMITS };
    await sluice.api("PUT", `/providers/${protocol}`, provider);
    const routes = [{ provider: protocol, model: "instant-1", prices: { input: "2", output: "8" } }];
    await sluice.api("PUT", `/models/${modelOf(protocol)}`, { maxOutputTokens: 4096, routes });
  }
  await sluice.api("PUT", `/plans/${plan}`, { limits: LIMITS, markupPercent: "20" });
}

/** With the plan `bench`. */
export async function startWithCatalog(
  providerOrigin: string,
  dataFolder: string,
  env?: Record<string, string>,
): Promise<Installation> {
  const sluice = await Installation.start(dataFolder, [], env);
  await addCatalog(sluice, providerOrigin, "bench");
  return sluice;
}

export async function startSluice(
  providerOrigin: string,
  dataFolder: string,
  env?: Record<string, string>,
): Promise<Sluice> {
  const sluice = await startWithCatalog(providerOrigin, dataFolder, env);
  return contenderOf(sluice, sluice.first, "bench", "bench");
}

/** A new tenant, who calls through `gateway`. */
export async function contenderOf(
  sluice: Installation,
  gateway: SluiceProcess,
  tenant: string,
  plan: string,
): Promise<Sluice> {
  const key = await sluice.addTenant(tenant, plan);
  const signingKey = await sluice.api<NewSigningKey>("POST", "/signing-keys", { name: tenant });

  let calls = 0;
  const contender: Sluice = {
    name: "Sluice",
    ...gateway,
    stores: sluice.storePids(),
    headers: { authorization: `Bearer ${key}` },
    signToken: tokenSigner(signingKey, tenant),
    async finishRound(load): Promise<void> {
      if (load.failures > 0) throw new Error(`Sluice failed ${load.failures} calls`);
      calls += load.calls;
      await sluice.untilBooked(tenant);
    },
    async checkCharged(): Promise<number> {
      const { totals } = await sluice.api<UsageReport>("GET", `/tenants/${tenant}/usage?range=24h`);
      const expected = {
        calls,
        balance: formatDecimal(parseDecimal(GRANT) - BigInt(calls) * CHARGE),
      };
      const { balance } = await sluice.balanceOf(tenant);
      const found = { calls: totals.calls, balance };
      const [wanted, got] = [JSON.stringify(expected), JSON.stringify(found)];
      if (wanted !== got) throw new Error(`The books should show ${wanted}, and show ${got}`);
      return calls;
    },
    async checkBooked(): Promise<number> {
      if (!(await sluice.booksAreOk())) throw new Error("The books are not ok");
      return contender.checkCharged();
    },
  };
  return contender;
}
