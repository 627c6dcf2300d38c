import type { Redis } from "ioredis";
import { messageOf } from "@/lib/core/errors";
import { newId } from "@/lib/core/ids";
import { log } from "@/lib/core/log";
import type { Nanos } from "@/lib/core/money";
import { Roster } from "@/lib/core/roster";
import { waitFor } from "@/lib/core/waiting";
import type { RefusalTally, SettledCall } from "@/lib/usage/settled-call";
import { exchange, type Ask, type Verdict } from "./exchange";
import { encodeHold, idOf, type Corrections, type Hold } from "./holds";
import { join, pulse, pulseIntervalMs, reap } from "./leases";
import { Settlements } from "./settlements";
import type { Amounts, Lesson } from "./shares";

interface PendingAsk extends Ask {
  source: Hold;
  observe: boolean;
  resolve: (verdict: Verdict) => void;
}

interface AdmissionOptions {
  leaseMs: number;
  journalCap: number;
}

const MOST_ASKS = 256;
const AWAY: Verdict = { outcome: "away" };

/**
 * One gateway's side of admission. All that is asked and settled while one script runs travels in
 * the next, so the cost per call falls as load rises.
 *
 * Scripts carry consecutive turn numbers. Whenever one fails or is out of turn (a lost reply, a
 * restart, a wipe, a reaped lease) the cure is the same: join again with the holds of the running
 * calls, then resend the parcels that Redis lacks.
 */
export class Admission {
  readonly gatewayId = newId("gateway");
  private readonly settlements = new Settlements(this.gatewayId);
  /** The running calls' holds, as Redis stores them. */
  private readonly holds = new Roster<string>();
  private asks: PendingAsk[] = [];
  /** Null while out of step with Redis. */
  private epoch: string | null = null;
  private turn = 0;
  private accepting = false;
  private pulseDue = true;
  private talking = false;
  private stopped = false;
  private readonly timer: NodeJS.Timeout;

  constructor(
    private readonly redis: Redis,
    private readonly options: AdmissionOptions,
  ) {
    this.timer = setInterval(() => this.pulseSoon(), pulseIntervalMs(options.leaseMs));
    redis.on("ready", () => this.pulseSoon());
    redis.on("close", () => this.fallOutOfStep());
    this.pulseSoon();
  }

  /** Whether calls can be admitted, as of the last pulse. */
  get ready(): boolean {
    return this.epoch !== null && this.accepting;
  }

  admit(caller: { rules: string; observe: boolean }, hold: Hold, needed: Nanos): Promise<Verdict> {
    if (this.epoch === null && this.redis.status !== "ready") return Promise.resolve(AWAY);
    return new Promise((resolve) => {
      const { rules, observe } = caller;
      this.asks.push({
        rules,
        observe,
        source: hold,
        hold: encodeHold(hold),
        needed,
        requests: hold.attempt > 0 ? 0 : 1,
        claim: hold.claim,
        resolve,
      });
      this.talkSoon();
    });
  }

  /**
   * Frees the hold, corrects its claim to `used`, and journals the call, if there is one. Does not wait
   * for a Redis that is away.
   */
  settle(hold: Hold, corrections: Corrections, call?: SettledCall, used?: Amounts): Promise<void> {
    if (hold.seat !== undefined) {
      this.holds.remove(hold.seat);
      if (hold.claim && used) this.settlements.notes.correct(hold.claim, used);
    }
    hold.seat = undefined;
    const journaled = this.settlements.add([idOf(hold), ...corrections], call, hold.budgets);
    if (this.epoch === null) return Promise.resolve();
    this.talkSoon();
    return journaled;
  }

  /** Goes with the settlement that follows. */
  learn(lesson: Lesson): void {
    this.settlements.notes.lessons.push(lesson);
  }

  countRefusals(tallies: RefusalTally[]): void {
    this.settlements.addRefusals(tallies);
    if (this.epoch !== null) this.talkSoon();
  }

  /** Waits a while for booking, gives up the lease, and returns the calls if Redis did not take them all. */
  async stop(patienceMs: number): Promise<SettledCall[]> {
    await waitFor(() => {
      this.pulseSoon();
      return this.settlements.allBooked;
    }, patienceMs);
    this.stopped = true;
    clearInterval(this.timer);
    if (this.epoch === null || this.settlements.backlog > 0) return this.settlements.unbookedCalls();
    // If this fails, the lease runs out by itself.
    await reap(this.redis, this.options.leaseMs, this.gatewayId).catch(() => 0);
    return [];
  }

  private pulseSoon(): void {
    this.pulseDue = true;
    this.talkSoon();
  }

  private talkSoon(): void {
    if (this.talking) return;
    this.talking = true;
    setImmediate(() => void this.talk());
  }

  /** One script at a time, so that each sees the outcome of the one before. */
  private async talk(): Promise<void> {
    if (this.stopped) return;
    try {
      if (this.epoch === null) await this.join();
      else if (this.pulseDue) await this.pulse();
      else await this.exchange();
    } catch (error) {
      if (this.redis.status === "ready") log.error({ cause: messageOf(error) }, "Redis refused a script");
      this.fallOutOfStep();
      this.talking = false;
      return;
    }
    this.talking = false;
    if (this.epoch === null || this.pulseDue || this.asks.length > 0 || this.settlements.backlog > 0) {
      this.talkSoon();
    }
  }

  private async join(): Promise<void> {
    const { epoch, lastParcel, unclaimed } = await join(this.redis, {
      gatewayId: this.gatewayId,
      turn: ++this.turn,
      leaseMs: this.options.leaseMs,
      holds: this.holds.list(),
    });
    this.settlements.journaledUpTo(lastParcel);
    // A settlement still on its way comes first and leaves these nothing to do. The rest never started.
    for (const [callId, , , input, output] of unclaimed)
      void this.settlements.add([callId, -1, -input, -output]);
    this.epoch = epoch;
    this.pulseDue = true;
  }

  private async pulse(): Promise<void> {
    this.pulseDue = false;
    const state = await pulse(this.redis, this.options.leaseMs, this.gatewayId);
    this.accepting = state.open && state.journalCalls < this.options.journalCap;
    this.settlements.bookedUpTo(state.bookedParcel);
    if (state.epoch !== this.epoch || state.turn !== this.turn) this.rejoin();
  }

  private async exchange(): Promise<void> {
    const parcel = this.settlements.next();
    // Nothing is admitted against a balance that lacks this gateway's older settlements.
    const asks = this.settlements.backlog > 1 ? [] : this.asks.slice(0, MOST_ASKS);
    if (!parcel && asks.length === 0) return;
    const { gatewayId, options } = this;
    const turn = ++this.turn;
    const reply = await exchange(this.redis, {
      gatewayId,
      turn,
      journalCap: options.journalCap,
      parcel,
      asks,
    });
    // If the connection closed meanwhile, these asks have had their answer, and joining frees their holds.
    if (!reply || this.epoch === null) return this.rejoin();

    if (parcel) this.settlements.journaledUpTo(parcel.number);
    this.settlements.bookedUpTo(reply.bookedParcel);
    this.asks = this.asks.slice(asks.length);
    asks.forEach((ask, index) => {
      const verdict = reply.verdicts[index]!;
      if (verdict.outcome === "admitted" || (ask.observe && "levels" in verdict)) {
        ask.source.seat = this.holds.add(ask.hold);
        ask.source.admittedMs = reply.nowMs;
        if (verdict.lowered) ask.claim!.amounts = verdict.lowered;
      }
      ask.resolve(verdict);
    });
  }

  private rejoin(): void {
    this.epoch = null;
    this.accepting = false;
    this.settlements.stopWaiting();
  }

  private fallOutOfStep(): void {
    this.rejoin();
    for (const ask of this.asks.splice(0)) ask.resolve(AWAY);
  }
}
