import { setTimeout as sleep } from "node:timers/promises";
import type { Call } from "@/lib/contracts/calls";
import { startSimulator, type Simulator } from "@/lib/simulator/server";
import type { Installation } from "../installation";
import { startBareRelay } from "../peers";
import { stop, type Contender } from "../processes";
import { placeOf, planCalls, sendCalls } from "./traffic";
import type { Crowd, Destination, PlannedCall, Protocol, SentCall } from "./traffic";

const PRICES = { input: "2", output: "8" };
const REQUESTS_PER_MINUTE = 4000;

/** Traffic, and the provider that it competes for. */
export interface Setting {
  protocol: Protocol;
  /** The limit that binds: OpenAI's tokens, or Anthropic's input tokens. */
  tokensPerMinute: number;
  crowds: Crowd[];
  /** Sluice is told none of the provider's limits. */
  untold?: boolean;
  /** The provider then cuts its connections and takes no more. The model has a second route to a twin. */
  outageAtMs?: number;
  /** Through the bare relay instead of Sluice. */
  relayed?: boolean;
}

/** A call as the provider saw it. */
export interface Attempt {
  call: PlannedCall;
  route: number;
  atMs: number;
  refused: boolean;
  /** What it left in the bucket that binds. */
  remaining: number;
}

/** One setting, played once, with simulators, providers, a model and tenants of its own. */
export class Trial {
  readonly attempts: Attempt[] = [];
  calls: SentCall[] = [];
  /** By call id. */
  readonly booked = new Map<string, Call>();
  private readonly plan: PlannedCall[];
  private readonly simulators: Simulator[] = [];
  private readonly keys = new Map<string, string>();
  private relay?: Contender;
  private startedAt = 0;

  constructor(
    private readonly id: string,
    readonly setting: Setting,
  ) {
    this.plan = planCalls(setting.crowds);
  }

  async setUp(sluice: Installation): Promise<void> {
    const { protocol, tokensPerMinute: tokens, untold, outageAtMs, relayed } = this.setting;
    const tokenLimits = protocol === "openai" ? { tpm: tokens } : { inputTpm: tokens, outputTpm: tokens / 2 };
    const limits = { rpm: REQUESTS_PER_MINUTE, ...tokenLimits };
    for (const route of outageAtMs ? [0, 1] : [0]) {
      const simulator = await startSimulator({
        limits,
        onAttempt: (body, refused, levels) => {
          const { remaining } = levels.find(({ name }) => name === "tpm" || name === "inputTpm")!;
          this.attempts.push({
            call: this.plan[placeOf(body)]!,
            route,
            atMs: this.clock(),
            refused,
            remaining,
          });
        },
      });
      this.simulators.push(simulator);
    }
    if (relayed) this.relay = await startBareRelay(new URL(this.simulators[0]!.url).origin);
    else await this.configure(sluice, untold ? {} : limits);
  }

  async play(gateways: string[]): Promise<void> {
    const { protocol, outageAtMs } = this.setting;
    const destination: Destination = {
      origins: this.relay ? [this.relay.origin] : gateways,
      protocol,
      model: this.id,
      keyOf: ({ crowd, member }) => this.keys.get(this.tenantId(crowd, member)) ?? "provider-key",
    };
    this.startedAt = performance.now();
    const outage = outageAtMs && sleep(outageAtMs).then(() => this.simulators[0]!.close());
    this.calls = await sendCalls(this.plan, destination, () => this.clock());
    await outage;
  }

  /** Throws unless exactly the answered calls were charged, each what its client was told. Returns their count. */
  async readBooks(sluice: Installation): Promise<number> {
    if (this.relay) return 0;
    for (const tenant of this.keys.keys()) {
      await sluice.untilBooked(tenant);
      for (let query: string | null = "limit=200"; query;) {
        const page: { items: Call[]; nextCursor: string | null } = await sluice.api(
          "GET",
          `/tenants/${tenant}/calls?${query}`,
        );
        for (const call of page.items) this.booked.set(call.id, call);
        query = page.nextCursor && `limit=200&cursor=${page.nextCursor}`;
      }
    }
    const answered = this.calls.filter(({ error }) => !error);
    const charged = [...this.booked.values()].filter(({ charge }) => charge !== "0");
    const agreeing = answered.filter(({ id, charge }) => charge && this.booked.get(id!)?.charge === charge);
    if (charged.length !== answered.length || agreeing.length !== answered.length) {
      const counts = `${answered.length} calls were answered, ${charged.length} charged, and ${agreeing.length} agree`;
      throw new Error(`In ${this.id}, ${counts}`);
    }
    return answered.length;
  }

  async close(): Promise<void> {
    if (this.relay) await stop(this.relay);
    await Promise.all(this.simulators.map((simulator) => simulator.close()));
  }

  /** Plans have no limits of their own and the default wait, so that only the fair share holds a flood back. */
  private async configure(sluice: Installation, limits: object): Promise<void> {
    const { protocol, crowds } = this.setting;
    const routes = [];
    for (const [order, simulator] of this.simulators.entries()) {
      const provider = `${this.id}-${order}`;
      const baseUrl = simulator.urlFor(protocol);
      await sluice.api("PUT", `/providers/${provider}`, {
        protocol,
        baseUrl,
        apiKey: "provider-key",
        limits,
      });
      routes.push({ provider, model: "simulator", prices: PRICES, order });
    }
    await sluice.api("PUT", `/models/${this.id}`, { maxOutputTokens: 4096, routes });
    for (const crowd of crowds) {
      const plan = `${this.id}-${crowd.name}`;
      await sluice.api("PUT", `/plans/${plan}`, { weight: crowd.weight });
      for (let member = 0; member < crowd.tenants; member++) {
        const tenant = this.tenantId(crowd, member);
        this.keys.set(tenant, await sluice.addTenant(tenant, plan));
      }
    }
  }

  private tenantId(crowd: Crowd, member: number): string {
    return `${this.id}-${crowd.name}-${member}`;
  }

  private clock(): number {
    return performance.now() - this.startedAt;
  }
}
