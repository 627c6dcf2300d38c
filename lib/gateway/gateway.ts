import { log } from "@/lib/core/log";
import { openLimits } from "@/lib/core/open-limits";
import { Refusal } from "@/lib/core/refusals";
import { settings } from "@/lib/core/settings";
import { destinationOf } from "@/lib/protocols/protocols";
import type { Endpoint } from "@/lib/protocols/types";
import { headersFor, sendJson, sendRefusal } from "./answers";
import { ResponseCaches } from "./cache/cache";
import { Call } from "./call";
import { logCall } from "./call-line";
import { Host } from "./host";
import { readBody, releaseBody } from "./intake";
import { countCall, watchCalls } from "./metrics";
import { Lag } from "./lag";
import { describeModels, MODELS_PATH, modelsOf } from "./models";
import { serveObjectRoute } from "./objects/visit";
import { Footprint, Overload } from "./overload";
import { readOrder } from "./read-order";
import { unavailable } from "./refusals";
import { serveOrder } from "./serve-order";
import { Trail } from "./trail";
import { ClientLeft, type Client } from "./transport";

/** However little memory is allowed, a body of the largest size has room. */
function mostBytesInFlight(): number {
  return Math.max(settings().SLUICE_MAX_IN_FLIGHT_MB * 2 ** 20, 2 * settings().SLUICE_MAX_BODY_BYTES);
}

/** Routes that a room above the gateway serves. Undefined for a request that is not for one of them. */
export type Doors = (host: Host, call: Call) => Promise<void> | undefined;

/** Serves calls from start to end. A mount hands it each request as a Client. */
export class Gateway extends Host {
  readonly caches = new ResponseCaches(this);
  /** Set where traces are on. */
  trace: ((call: Call) => void) | undefined;
  private readonly logsCalls = settings().SLUICE_LOG_CALLS;
  private readonly lag = new Lag(settings().SLUICE_MAX_LAG_MS).watch();
  readonly overload = new Overload({ calls: openLimits().calls, bytes: mostBytesInFlight() }, this.lag);

  constructor(private readonly doors: Doors) {
    super();
    watchCalls(this);
  }

  /** Never rejects. */
  async serve(client: Client): Promise<void> {
    const { protocol, endpoint } = destinationOf(client);
    const call = new Call(client, protocol);
    if (this.trace) call.trail = new Trail();
    const footprint = (call.footprint = new Footprint(this.overload));
    const seat = this.running.add(call);
    try {
      if (this.draining) throw unavailable("stopping");
      if (endpoint) await this.serveCall(call, endpoint);
      else if (client.method === "GET" && MODELS_PATH.test(client.path)) await this.serveModels(call);
      else await (this.doors(this, call) ?? serveObjectRoute(this, call));
    } catch (error) {
      this.refuse(call, error);
    } finally {
      releaseBody(call);
      footprint.leaveOnceSent(client);
      call.cache?.close();
      this.running.remove(seat);
      countCall(call);
      if (this.logsCalls) logCall(call);
      if (call.trail) this.trace!(call);
    }
  }

  /** The way of a call. `serveOrder` has its second half: admit, provider, settle, last byte. */
  private async serveCall(call: Call, endpoint: Endpoint): Promise<void> {
    call.caller = await this.callers.authenticate(call);
    const order = await readOrder(this.ownership, call, endpoint, await readBody(call));
    if (call.caller.tenant.cache && (await this.caches.answer(call, order))) return;
    // Not awaited, or this function would keep the body for as long as the answer streams.
    return serveOrder(this, call, order);
  }

  private async serveModels(call: Call): Promise<void> {
    const caller = await this.callers.current(await this.callers.identify(call));
    const models = modelsOf(call, caller);
    sendJson(call, headersFor(call), 200, describeModels(call.client.path, models, call.protocol.dialect));
  }

  private refuse(call: Call, error: unknown): void {
    if (error instanceof ClientLeft) return;
    const refusal =
      error instanceof Refusal
        ? error
        : new Refusal("internal_error", "The gateway failed. The cause is in its log.");
    // Counts wait in memory while Redis is away, so the refusals that its absence causes are left out.
    this.refusals.note(call, refusal, this.admission.ready);
    call.refusalCode = refusal.code;
    if (!call.caller) this.overload.noteRequest("stranger");
    // Only now does the call have the id that its client gets.
    if (refusal !== error) log.error({ callId: call.id, error }, "A call failed inside the gateway");
    try {
      sendRefusal(call, refusal);
    } catch {
      call.client.hangUp();
    }
  }
}
