import type { Admission } from "@/lib/admission/admission";
import type { Crowded, LimitHit, Short, Verdict } from "@/lib/admission/exchange";
import type { Hold } from "@/lib/admission/holds";
import type { Calibration } from "@/lib/contracts/documents";
import type { BudgetRule } from "@/lib/core/budgets";
import { Refusal } from "@/lib/core/refusals";
import { ruleBehind } from "./budgets";
import type { Call, Order } from "./call";
import type { Caller } from "./caller";
import type { Callers } from "./callers";
import { byPreference, offersFor, quoteFor } from "./candidates";
import { countTokens } from "./close-count";
import type { Health } from "./health";
import { holdFor, spenderOf } from "./hold";
import { inTurn, releaseBody } from "./intake";
import type { Offer } from "./offer";
import type { Bid, Quote } from "./quote";
import type { RefusalCounter } from "./refusal-counter";
import {
  creditHeld,
  neverFits,
  noCapacity,
  outOfCredit,
  overBudget,
  overLimit,
  tooLargeForProvider,
  tooManySpenders,
  unavailable,
} from "./refusals";
import type { Teacher } from "./teacher";
import type { LineName, Place, WaitingLines } from "./waiting";

/** What all the calls of one gateway share on their way in. */
export interface Entrance {
  admission: Admission;
  callers: Callers;
  lines: WaitingLines;
  refusals: RefusalCounter;
  health: Health;
  teacher: Teacher;
  calibrations: Map<string, Calibration>;
  stopping: boolean;
}

export interface Admitted {
  quote: Quote;
  hold: Hold;
  /** Per answer; null for a call without output, and for an observed one, which is never capped. */
  cap: number | null;
  /** False when an observed call was over its limit, and so took nothing from the buckets. */
  tookTokens: boolean;
  /** How long to put off sending it: for the provider to have room, or as a backoff. */
  delayMs: number;
  /** Dates what the provider's answer says of its limits. */
  stamp: number;
  waitMs: number;
}

/** Null means: quote and ask again. The last two are about this route only. */
type Answer = Admitted | null | Crowded | Refusal;

/** For what another process may free at any moment. */
const POLL_MS = 50;
/** So that a raised quota or a refund is noticed by a call that is already waiting. */
const LONGEST_NAP_MS = 250;
/** So that the heads of lines in several processes do not always ask in the same order. */
const JITTER_MS = 10;
const MOST_RELOADS = 10;

/** Takes one attempt from the cached configuration to a route and a hold, waiting if the plan allows, or throws a Refusal. */
export class Admitter {
  private countedTokens: number | undefined;
  private reloads = 0;
  private place: Place | undefined;
  private aside: string | undefined;

  constructor(
    private readonly entrance: Entrance,
    private readonly call: Call,
    private caller: Caller,
    private readonly order: Order,
  ) {}

  async admit(): Promise<Admitted> {
    try {
      // A call that has had its turn once does not go to the back again, and a hit needs no provider.
      const skipsLine = this.order.retries ?? this.order.hit;
      if (!skipsLine && this.entrance.lines.isWaiting(this.line)) await this.wait(0);
      for (;;) {
        const offers = offersFor(this.call, this.caller, this.order);
        const result = offers instanceof Refusal ? offers : await this.askAll(offers);
        if (result instanceof Refusal) await this.reconsider(result);
        else if (result) return result;
      }
    } finally {
      this.place?.leave();
      releaseBody(this.call);
    }
  }

  private get line(): LineName {
    const { caller, order } = this;
    return {
      tenant: caller.tenant.id,
      key: caller.key.id,
      model: order.request.model,
      lane: order.lane,
      endUser: this.aside,
    };
  }

  /** Takes the first route that has room. If some could serve the call but none has room, waits for them. */
  private async askAll(offers: Offer[]): Promise<Admitted | Refusal | null> {
    const { call, caller, order, entrance, countedTokens } = this;
    let refusal: Refusal | undefined;
    let outOfReach: Refusal | undefined;
    for (const group of byPreference(offers, order, caller.tenant.id, entrance.health)) {
      const full: (Crowded & { provider: string })[] = [];
      for (const offer of group) {
        const quote = quoteFor(call, caller, order, offer, {
          calibration: entrance.calibrations.get(offer.model.id),
          countedTokens,
          providerTpm: entrance.teacher.tpmOf(offer.share),
        });
        const answer =
          quote instanceof Refusal
            ? quote
            : await this.ask(quote, quote.firstBid(order.providerBatch?.allowance));
        if (answer instanceof Refusal) refusal ??= answer;
        else if (answer && "outcome" in answer) full.push({ ...answer, provider: offer.provider.id });
        else return answer;
      }
      if (full.length === 0) continue;
      const soonest = full.reduce((best, each) => (each.waitMs < best.waitMs ? each : best));
      const certainMs = Math.min(...full.map((each) => each.certainMs));
      if (certainMs > Math.max(0, caller.terms.maxWaitMs - call.waitedMs)) {
        outOfReach ??= noCapacity(soonest.waitMs);
        continue;
      }
      const napMs = Math.min(soonest.waitMs, LONGEST_NAP_MS) + Math.random() * JITTER_MS;
      await this.waitOrRefuse(noCapacity(soonest.waitMs), certainMs, napMs, soonest.provider);
      return null;
    }
    if (outOfReach) throw outOfReach;
    return refusal!;
  }

  /** Throws the refusal, unless it rests on configuration that has changed or on a rough estimate. */
  private async reconsider(refusal: Refusal): Promise<void> {
    const { rules } = this.caller;
    await this.reload();
    if (this.caller.rules !== rules) return;
    if (refusal.code !== "exceeds_limit" || !(await this.countClosely())) throw refusal;
  }

  private async reload(): Promise<void> {
    if (++this.reloads > MOST_RELOADS) throw unavailable("stale");
    this.call.caller = this.caller = await this.entrance.callers.current(this.caller.keyHash);
  }

  /** False if that has been done. */
  private async countClosely(): Promise<boolean> {
    if (this.countedTokens !== undefined) return false;
    this.countedTokens = await inTurn(this.call, () => countTokens(this.order.request.prompt.texts()));
    return true;
  }

  private async ask(quote: Quote, bid: Bid): Promise<Answer> {
    const { caller, call, order } = this;
    call.throwIfLeft();
    if (this.entrance.stopping) throw unavailable("stopping");
    const hold = holdFor(call, order, quote, bid);
    const verdict = await this.entrance.admission.admit(caller, hold, bid.needed);
    if (verdict.outcome === "crowded") return verdict;
    if (verdict.outcome === "too_large") return tooLargeForProvider(quote.inputTokens);
    if (!("levels" in verdict)) {
      if (verdict.outcome !== "stale") throw unavailable(verdict.outcome);
      await this.reload();
      return null;
    }

    if (caller.observe) this.countWouldBeRefusal(quote, verdict);
    else call.levels = verdict.levels;
    if (caller.observe || verdict.outcome === "admitted") {
      const cap = caller.observe || quote.request.answers === 0 ? null : bid.cap;
      const delayMs = Math.max(verdict.delayMs, order.retries?.backoffMsFor(quote.offer) ?? 0);
      const tookTokens = verdict.outcome !== "limited";
      return {
        quote,
        hold,
        cap,
        tookTokens,
        delayMs,
        stamp: verdict.stamp,
        waitMs: call.waitedMs + verdict.delayMs,
      };
    }
    if (verdict.outcome === "short") return this.askForLess(quote, hold, verdict);
    await this.waitForLimit(overLimit(caller, verdict.hit), verdict.hit);
    return null;
  }

  private async askForLess(quote: Quote, hold: Hold, short: Short): Promise<Answer> {
    const { spendable, credit, hit } = short;
    const { caller, call, order } = this;
    const ruleAt = (index: number): BudgetRule | undefined =>
      hold.budgets[index] && ruleBehind(hold.budgets[index], caller, spenderOf(order, quote), call.startMs);
    const lacking = ruleAt(short.lacking);
    if (short.full) throw tooManySpenders(lacking!);
    const bid = quote.bidWithin(spendable, credit);
    if (!bid || bid.cap < quote.leastCap) {
      const countMayHelp = credit > 0n && !quote.request.prompt.unbounded;
      if (countMayHelp && (await this.countClosely())) return null;
      if (!bid) {
        const shortfall = { credit, needed: quote.leastCredit, capThatFits: quote.capWithin(credit) };
        throw lacking ? overBudget(caller, lacking, shortfall, call.startMs) : outOfCredit(caller, shortfall);
      }
    }
    if (bid.needed <= spendable) return this.ask(quote, bid);
    const holding = ruleAt(short.holding);
    if (holding?.per === "endUser") this.stepAside();
    await this.waitForLimit(creditHeld(hit, holding), hit);
    return null;
  }

  /** The key's other end users need not wait behind one whose own budget is held. */
  private stepAside(): void {
    if (this.aside) return;
    this.place?.leave();
    this.place = undefined;
    this.aside = this.order.labels.endUser;
  }

  private waitForLimit(refusal: Refusal, hit: LimitHit | null): Promise<void> {
    const waitMs = hit?.waitMs ?? 0;
    return this.waitOrRefuse(refusal, waitMs, waitMs > 0 ? Math.min(waitMs, LONGEST_NAP_MS) : POLL_MS);
  }

  private waitOrRefuse(refusal: Refusal, certainMs: number, napMs: number, provider?: string): Promise<void> {
    if (this.call.waitedMs + Math.max(1, certainMs) > this.caller.terms.maxWaitMs) throw refusal;
    return this.wait(napMs, provider);
  }

  private async wait(napMs: number, provider?: string): Promise<void> {
    const { call } = this;
    call.throwIfLeft();
    const place = (this.place ??= this.entrance.lines.join(this.line));
    this.reloads = 0;
    call.interrupt = call.client.onLeave = () => place.wake();
    const sinceMs = call.elapsedMs;
    await place.wait(napMs, this.caller.terms.maxWaitMs - call.waitedMs, provider);
    call.waitedMs += call.elapsedMs - sinceMs;
    call.trail?.waited(sinceMs, call.elapsedMs);
  }

  private countWouldBeRefusal(quote: Quote, verdict: Verdict): void {
    const { caller } = this;
    let refusal: Refusal | undefined;
    if (verdict.outcome === "limited") {
      const tooLarge = quote.inputTokens > caller.mostInputTokens;
      refusal = tooLarge ? neverFits(caller, quote.inputTokens) : overLimit(caller, verdict.hit);
    } else if (verdict.outcome === "short" && !quote.bidWithin(verdict.spendable, verdict.credit)) {
      refusal = outOfCredit(caller, { credit: verdict.credit, needed: quote.leastCredit, capThatFits: 0 });
    }
    if (refusal) this.entrance.refusals.countWouldBe(caller.tenant.id, refusal.code);
  }
}
