import type { PublishedProvider } from "@/lib/contracts/documents";
import { specOf } from "@/lib/protocols/protocols";
import type { Dispatch } from "@/lib/protocols/types";
import type { Admitted } from "./admit";
import { headersFor } from "./answers";
import { BackgroundCall } from "./background";
import type { ResponseCaches } from "./cache/cache";
import type { Call, Order } from "./call";
import { failureOf, type Failure } from "./failure";
import type { Health } from "./health";
import { countAttempt } from "./metrics";
import { forgetBody } from "./intake";
import { unavailable } from "./refusals";
import { Relay, type Outcome } from "./relay";
import type { Teacher } from "./teacher";
import { reportTrouble } from "./trouble";
import type { Upstreams } from "./upstreams";

/** What all the calls of one gateway share on their way out. */
export interface Exit {
  upstreams: Upstreams;
  health: Health;
  teacher: Teacher;
  /** Absent where lines of batches are run. */
  caches?: ResponseCaches;
  stopping: boolean;
}

/** An attempt that has ended. The client has had all of it but the end. */
export interface Dispatched {
  outcome: Outcome;
  failure: Failure | null;
  /** Ours, for the client. */
  headers: string[];
  background: BackgroundCall | undefined;
  /** From the start of the call. */
  sentAtMs: number;
}

export function dispatchTo(
  { options, vendor }: PublishedProvider,
  model: string,
  outputCap: number | null,
  cacheScope: string,
): Dispatch {
  return { model, outputCap, options, vendor, cacheScope };
}

function pause(call: Call, delayMs: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, delayMs);
    call.interrupt = call.client.onLeave = () => resolve(clearTimeout(timer));
  });
}

function noteHealth(
  { health }: Exit,
  { hold, quote }: Admitted,
  outcome: Outcome,
  failure: Failure | null,
): void {
  const { provider, tenantId } = hold.identity;
  const fault = failure?.fault;
  if (failure?.forbidden) health.forbade(provider, quote.offer.providerModel, tenantId);
  else if (fault === "failing" || fault === "credential_refused" || fault === "exhausted")
    health.failed(provider, tenantId, fault);
  else if (outcome.status !== undefined) health.answered(provider, quote.offer.providerModel);
}

/** Makes one attempt on the route that the call was admitted to. Throws if nothing was sent. */
export async function dispatch(
  exit: Exit,
  call: Call,
  order: Order,
  admitted: Admitted,
): Promise<Dispatched> {
  const { cap, quote, delayMs } = admitted;
  const { caller, offer, request } = quote;
  const { provider } = offer;
  exit.health.starting(provider.id, offer.providerModel);
  if (delayMs > 0) {
    const sinceMs = call.elapsedMs;
    await pause(call, delayMs);
    call.trail?.waited(sinceMs, call.elapsedMs);
    if (exit.stopping) throw unavailable("stopping");
  }
  const upstream = exit.upstreams.cached(provider) ?? (await exit.upstreams.open(provider));
  call.throwIfLeft();

  // Admission may just have learnt that the cache is on.
  const visit = caller.tenant.cache && exit.caches?.visit(call, order);
  const headers = headersFor(call);
  if (cap !== null && cap !== request.outputCap && !request.uncapped)
    headers.push("x-sluice-output-cap", String(cap));
  const terms = dispatchTo(provider, offer.providerModel, cap, caller.cacheScope);
  const background = request.background ? await BackgroundCall.open(call, order, admitted) : undefined;
  const sentAtMs = call.elapsedMs;
  const outcome = await new Promise<Outcome>((done) => {
    // Hanging up does not stop a background call, and would lose the id by which it is charged.
    const stops = caller.plan.onClientLeave === "stop" && !background;
    const relay = new Relay(call, request, headers, stops, done);
    if (background) relay.onFrames = (meter) => background.see(meter.created);
    else if (visit) relay.onFrames = (_meter, frames) => visit.collect(frames);
    relay.onStream = () => {
      // The cache's key is made from the body.
      if (visit && visit.access !== "none") visit.addressFor(caller);
      forgetBody(call, order, request);
    };
    relay.attempt.start(
      upstream,
      request.pathFor(terms),
      request.headers,
      request.bodyFor(terms),
      terms.options,
    );
  });

  const failure = failureOf(outcome, specOf(provider.protocol).dialect, upstream);
  // Another protocol's word for the kind of error would mislead the client's SDK.
  if (failure?.error.type && provider.protocol !== call.protocol.name) delete failure.error.type;
  noteHealth(exit, admitted, outcome, failure);
  countAttempt(provider, failure);
  if (failure?.cause) reportTrouble(call.id, provider.id, failure.cause);
  exit.teacher.observe(admitted, outcome, failure, call.elapsedMs - sentAtMs);
  return { outcome, failure, headers, background, sentAtMs };
}
