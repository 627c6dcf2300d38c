import type { CallStatus, Lane } from "@/lib/core/calls";
import { newCallId } from "@/lib/core/ids";
import type { Nanos } from "@/lib/core/money";
import type { RefusalCode } from "@/lib/core/refusals";
import type { EndpointKind } from "@/lib/core/scopes";
import type { CallRequest, Levels, ProtocolSpec } from "@/lib/protocols/types";
import type { SettledCall } from "@/lib/usage/settled-call";
import type { Hit } from "./cache/hit";
import type { Visit } from "./cache/visit";
import type { Caller } from "./caller";
import type { Labels } from "./labels";
import type { Footprint } from "./overload";
import type { Retries } from "./retries";
import type { Claims } from "./tokens";
import type { Trail } from "./trail";
import type { Translations } from "./translations";
import { ClientLeft, type Client } from "./transport";

/** A metered call's request, once it has been read. */
export interface Order {
  endpoint: string;
  /** The scopes that it needs. */
  kinds: EndpointKind[];
  request: CallRequest;
  labels: Labels;
  lane: Lane;
  /** Absent where the endpoint cannot be translated. */
  translations?: Translations;
  /** Set once an attempt has failed. */
  retries?: Retries;
  /** Set when it names stored objects: the providers that have them all. */
  providers?: string[];
  /** Set for a line that goes to a provider's batch API. `allowance` is what it may hold, if its cap is left to us. */
  providerBatch?: { allowance: Nanos };
  /** As the client sent it. Empty for an errand, whose body may be streamed, and once it is forgotten. */
  body: Buffer;
  /** Set when it is to be answered from the response cache. */
  hit?: Hit;
}

/** One request from a tenant, with what has been learnt about it so far. */
export class Call {
  /** Decides the prices, whenever the call is admitted or ends. */
  readonly startMs = Date.now();
  /** A refusal puts its tenant's mark in it. */
  id = newCallId(this.startMs);
  private readonly startedAt = performance.now();
  /** Set once the key is known, and replaced when its configuration turns out to have changed. */
  caller: Caller | undefined;
  /** Set when it came with a token in place of a key. */
  claims: Claims | undefined;
  order: Order | undefined;
  levels: Levels | undefined;
  /** Set when its tenant has a response cache. */
  cache: Visit | undefined;
  /** How much of its tenant's share of memory its body has taken. */
  intakeBytes = 0;
  /** Absent for a line of a batch, which is never shed. */
  footprint: Footprint | undefined;
  /** In lines, over all its attempts. */
  waitedMs = 0;
  /** Ends whatever the call is waiting for, when the gateway must stop. */
  interrupt: (() => void) | undefined;
  /** How it ended, for metrics, traces and the log. */
  settled: SettledCall | undefined;
  refusalCode: RefusalCode | undefined;
  trail: Trail | undefined;

  constructor(
    readonly client: Client,
    readonly protocol: ProtocolSpec,
  ) {}

  /** Once it has ended. "other" is for what a gateway does not settle, such as a list of models. */
  get status(): CallStatus | "refused" | "left" | "other" {
    if (this.refusalCode) return "refused";
    return this.settled?.status ?? (this.client.left ? "left" : "other");
  }

  throwIfLeft(): void {
    if (this.client.left) throw new ClientLeft();
  }

  /** From its start. */
  get leftMs(): number | undefined {
    const { leftAt } = this.client;
    return leftAt && Math.round(leftAt - this.startedAt);
  }

  get elapsedMs(): number {
    return Math.round(performance.now() - this.startedAt);
  }
}
