import type { Corrections } from "@/lib/admission/holds";
import type { Amounts } from "@/lib/admission/shares";
import { log } from "@/lib/core/log";
import { Refusal } from "@/lib/core/refusals";
import type { SettledCall } from "@/lib/usage/settled-call";
import { Admitter, type Admitted } from "./admit";
import { sendEnd } from "./answers";
import { showsWork } from "./bill";
import type { Call, Order } from "./call";
import { offersFor } from "./candidates";
import { dispatch, type Dispatched } from "./dispatch";
import type { Host } from "./host";
import { Retries } from "./retries";
import { cancellationOf, settle, settlementOf } from "./settlement";
import { NOTHING_USED } from "./share";
import { ClientLeft } from "./transport";

export interface Attempted extends Dispatched {
  admitted: Admitted;
  settled: SettledCall;
  release: Corrections;
}

/** What the attempt took of the provider's capacity. */
export function usedBy({ admitted, outcome, failure, settled }: Attempted): Amounts | undefined {
  const { hold, quote } = admitted;
  if (!hold.claim) return undefined;
  return outcome.sent && failure?.fault !== "rate_limited"
    ? quote.offer.share.used(hold.claim, settled)
    : NOTHING_USED;
}

/** Only while the client has had nothing and the provider has done nothing, so that there is one charge. */
function mayTryAgain(call: Call, { outcome, failure, background }: Attempted): boolean {
  if (!failure?.fault || outcome.streamed || showsWork(outcome.metering) || call.client.left) return false;
  // Without a refusal, a background call may have begun.
  return !background || !outcome.sent || (outcome.status ?? 0) >= 300;
}

async function attempt(host: Host, call: Call, order: Order): Promise<Attempted> {
  const admitted = await new Admitter(host, call, call.caller!, order).admit();
  try {
    const dispatched = await dispatch(host, call, order, admitted);
    const { outcome, failure, headers, background, sentAtMs } = dispatched;
    const { release, settled } = settlementOf(call, order, admitted, outcome, failure);
    call.trail?.attempted(sentAtMs, { offer: admitted.quote.offer, cap: admitted.cap, settled });
    return { outcome, failure, headers, background, sentAtMs, admitted, settled, release };
  } catch (error) {
    void host.admission.settle(admitted.hold, cancellationOf(admitted), undefined, NOTHING_USED);
    throw error;
  }
}

/** Each further attempt is admitted anew, so a call holds nothing while it waits. If none is, the last failure stands. */
async function tryAgain(host: Host, call: Call, order: Order, first: Attempted): Promise<Attempted> {
  const retries = (order.retries = new Retries());
  let last = first;
  while (mayTryAgain(call, last) && !host.stopping) {
    const { admitted, failure, settled, sentAtMs, background } = last;
    retries.note(admitted.quote, failure!, settled, sentAtMs, host.health);
    if (retries.exhausted || offersFor(call, call.caller!, order) instanceof Refusal) break;
    void host.admission.settle(admitted.hold, cancellationOf(admitted, true), undefined, usedBy(last));
    await background?.close();
    const next = await attempt(host, call, order).catch((error: unknown) => {
      if (!(error instanceof Refusal || error instanceof ClientLeft))
        log.error({ callId: call.id, error }, "A further attempt failed inside the gateway");
    });
    if (!next) break;
    last = next;
  }
  return last;
}

/** Admits and attempts until one attempt stands, which is then for the caller to settle. */
export function attemptOrder(host: Host, call: Call, order: Order): Promise<Attempted> {
  return attempt(host, call, order).then((first) =>
    first.failure ? tryAgain(host, call, order, first) : first,
  );
}

/** Admit, attempt until one stands, settle, and only then the last byte. */
export async function serveOrder(host: Host, call: Call, order: Order): Promise<void> {
  const last = await attemptOrder(host, call, order);
  const { admitted, outcome, failure, headers, background, settled } = last;
  const { request } = admitted.quote;
  if (background && (await background.handOver(outcome, host.admission))) {
    return sendEnd(call, request, headers, outcome, failure);
  }
  await settle(host, call, last, usedBy(last));
  if (call.cache) await call.cache.keep(admitted, outcome, settled);
  if (background) await background.close();
  sendEnd(call, request, headers, outcome, failure, settled.charge);
}
