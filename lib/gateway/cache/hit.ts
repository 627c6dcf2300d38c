import { NO_CORRECTIONS } from "@/lib/admission/holds";
import { formatDecimal, type Nanos } from "@/lib/core/money";
import { Admitter, type Entrance } from "../admit";
import { headersFor } from "../answers";
import type { Call, Order } from "../call";
import type { Caller } from "../caller";
import type { Offer } from "../offer";
import { Quote, type Bid } from "../quote";
import { cancellationOf, draftOf, settle } from "../settlement";
import type { CachedAnswer } from "./answer";
import { HitBill } from "./bill";

const NO_KNOWLEDGE = { calibration: undefined, countedTokens: undefined, providerTpm: Infinity };

/** Thrown when the answer may no longer be served: the cache was purged, or the model's routes or rates changed. */
export class Outdated {}

/** A hit's charge is known, so that is its hold. It takes a request from the buckets, and no tokens. */
class HitQuote extends Quote {
  override readonly inputTokens = 0;

  constructor(
    call: Call,
    order: Order,
    caller: Caller,
    readonly bill: HitBill,
  ) {
    super(caller, bill.offer, order.request, call.startMs, NO_KNOWLEDGE);
  }

  override outputTokens(): number {
    return 0;
  }

  override get leastCap(): number {
    return this.askedCap;
  }

  override get leastCredit(): Nanos {
    return this.bill.charge;
  }

  override capWithin(): number {
    return 0;
  }

  override firstBid(): Bid {
    return { cap: this.askedCap, hold: this.bill.charge, needed: this.bill.charge };
  }

  override bidWithin(_spendable: Nanos, credit: Nanos): Bid | null {
    return credit >= this.bill.charge ? this.firstBid() : null;
  }
}

/** A cached answer, as admission asks about it. Admission may learn of newer configuration, and then asks again. */
export class Hit {
  constructor(
    private readonly call: Call,
    private readonly order: Order,
    private readonly answer: CachedAnswer,
  ) {}

  /** The route that gave the answer, whose rates a live call would pay. */
  offerAmong(offers: Offer[], caller: Caller): Offer {
    const { key, provider, providerModel } = this.answer;
    const offer = offers.find(
      (each) => each.provider.id === provider && each.providerModel === providerModel,
    );
    if (!offer || this.call.cache!.addressFor(caller)?.key !== key) throw new Outdated();
    return offer;
  }

  quote(caller: Caller, offer: Offer): Quote {
    const bill = new HitBill(caller, offer, this.answer.usage, this.call.startMs);
    if (bill.unpriced) throw new Outdated();
    return new HitQuote(this.call, this.order, caller, bill);
  }
}

/** Admit, settle, and only then the answer. */
export async function serveHit(
  entrance: Entrance,
  call: Call,
  order: Order,
  answer: CachedAnswer,
): Promise<void> {
  const hit = new Hit(call, order, answer);
  const admitted = await new Admitter(entrance, call, call.caller!, { ...order, hit }).admit();
  if (call.client.left) return entrance.admission.settle(admitted.hold, cancellationOf(admitted));
  const settled = (admitted.quote as HitQuote).bill.enter(draftOf(call, order, { ...admitted, cap: null }));
  settled.firstByteMs = settled.latencyMs = call.elapsedMs;
  await settle(entrance, call, { admitted, release: NO_CORRECTIONS, settled });
  call.cache!.status = "hit";
  const headers = headersFor(call);
  headers.push("x-sluice-charge", formatDecimal(BigInt(settled.charge)));
  headers.push("content-type", answer.contentType);
  call.client.send(200, headers, answer.body);
}
