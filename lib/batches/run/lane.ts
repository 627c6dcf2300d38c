import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { BATCH_WINDOW_MS } from "@/lib/core/batches";
import type { Refusal } from "@/lib/core/refusals";
import { settings } from "@/lib/core/settings";
import { SECOND_MS } from "@/lib/core/time";
import { waitFor } from "@/lib/core/waiting";
import { sendEnd } from "@/lib/gateway/answers";
import type { Order } from "@/lib/gateway/call";
import type { Offer } from "@/lib/gateway/offer";
import { attemptOrder, usedBy, type Attempted } from "@/lib/gateway/serve-order";
import { settle } from "@/lib/gateway/settlement";
import { Failures } from "./failures";
import type { OpenLine } from "./open-lines";
import { probe } from "./probe";
import { asLost, recordAnswers, type Answer } from "./record";
import { Slots } from "./slots";
import { answerOf, type LineCall, type Turn } from "./turn";

const GATHERING_MS = 50;
const LONGEST_REST_MS = 30 * SECOND_MS;

/** By "BATCH PROVIDER MODEL". They outlast a turn, in which a slow line may get only one call. */
const failures = new LRUCache<string, Failures>({ max: 10_000, ttl: BATCH_WINDOW_MS });

/** Of one line. */
interface Tries {
  backoffs: number;
  /** For its next call alone, if the line has been read already. */
  order?: Order;
  /** The route of its last call. */
  offer?: Offer;
}

/** The lines of one turn that Sluice runs itself, each as a call in the bulk lane. */
export class Lane {
  /** Bounds the lines that are in memory, running or resting. */
  private readonly room = new Slots(settings().SLUICE_BULK_CONCURRENCY);
  private readonly running = new Set<Promise<void>>();
  private gathering: { answers: Answer[]; recorded: Promise<void> } | undefined;
  private error: unknown;

  constructor(private readonly turn: Turn) {}

  /** Resolves once the line is under way. */
  start(line: OpenLine, order?: Order): Promise<void> {
    const tries: Tries = { backoffs: 0, order };
    return this.keep(line, () => this.run(line, tries));
  }

  /** For a line that was refused elsewhere. */
  close(line: OpenLine, answer: Answer): Promise<void> {
    return this.keep(line, () => this.record(answer));
  }

  async finish(): Promise<void> {
    await Promise.all(this.running);
    if (this.error) throw this.error;
  }

  private async keep(line: OpenLine, work: () => Promise<void>): Promise<void> {
    const leave = await this.room.take("", 1, line.body.length);
    const running = work()
      .catch((error: unknown) => {
        this.error ??= error;
        this.turn.halt();
      })
      .finally(() => {
        this.running.delete(running);
        leave();
      });
    this.running.add(running);
  }

  private async run(line: OpenLine, tries: Tries): Promise<void> {
    const { turn } = this;
    while (turn.mayStart) {
      const restMs = await this.inSlot(line, async () => (turn.mayStart ? this.serve(line, tries) : 0));
      if (restMs === undefined) return;
      await waitFor(() => !turn.mayStart, Math.min(restMs, LONGEST_REST_MS));
      const { offer } = tries;
      // Even once the turn's time is up, or a line whose calls outlast every turn would never get its probe.
      if (offer)
        await this.failuresAt(offer).probeFor(line.number, () =>
          this.inSlot(line, async () => turn.unhindered && probe(turn, offer)),
        );
    }
  }

  private async inSlot<Result>(line: OpenLine, work: () => Promise<Result>): Promise<Result> {
    const { turn } = this;
    const { slots } = turn.means;
    const release = await slots.take(turn.batch.tenantId, turn.caller.terms.weight, line.body.length);
    try {
      return await work();
    } finally {
      release();
    }
  }

  /** Returns how long to rest, if the line is still open. */
  private async serve(line: OpenLine, tries: Tries): Promise<number | undefined> {
    const { turn } = this;
    const { host } = turn.means;
    const call = turn.newCall(line);
    const seat = host.running.add(call);
    try {
      const read = await turn.read(line, call, tries.order);
      tries.order = undefined;
      return await this.conclude(read, await attemptOrder(host, call, read.order), tries);
    } catch (error) {
      const answer = turn.answerTo(line, call, error);
      if (answer) return void (await this.record(answer));
      return Math.min((error as Refusal).details.retryAfterMs ?? 0, SECOND_MS);
    } finally {
      host.running.remove(seat);
    }
  }

  /** The hold goes last, once the balance has the charge. */
  private async conclude(
    { line, call }: LineCall,
    last: Attempted,
    tries: Tries,
  ): Promise<number | undefined> {
    const { admitted, outcome, failure, headers, settled, release } = last;
    this.turn.noteProgress();
    let unrecorded = settled.cost === "0" ? undefined : asLost(settled);
    try {
      tries.offer = admitted.quote.offer;
      if (this.deservesAnotherCall(line.number, call.startMs, last))
        return failure?.retryAfterMs ?? 2 ** tries.backoffs++ * SECOND_MS * (0.5 + Math.random());
      sendEnd(call, admitted.quote.request, headers, outcome, failure);
      await this.record({ ...answerOf(line, call), call: settled });
      unrecorded = undefined;
    } finally {
      await settle(this.turn.means.host, call, { admitted, release, settled: unrecorded }, usedBy(last));
    }
  }

  private deservesAnotherCall(
    line: number,
    startMs: number,
    { admitted, failure, outcome, settled }: Attempted,
  ): boolean {
    if (!failure) this.failuresAt(admitted.quote.offer).noteSuccess(startMs);
    if (!failure || settled.charge !== "0") return false;
    if (outcome.interruption === "stopping" || failure.fault === "rate_limited") return true;
    // A call that timed out may be billed to us each time.
    if (!failure.fault || failure.fault === "unfit" || settled.cost !== "0") return false;
    return this.failuresAt(admitted.quote.offer).noteFailure(line, startMs);
  }

  private failuresAt({ provider, model }: Offer): Failures {
    const name = `${this.turn.batch.id} ${provider.id} ${model.id}`;
    const known = failures.get(name) ?? new Failures();
    failures.set(name, known);
    return known;
  }

  private record(answer: Answer): Promise<void> {
    const { batch, means } = this.turn;
    const answers: Answer[] = this.gathering?.answers ?? [];
    answers.push(answer);
    this.gathering ??= {
      answers,
      recorded: sleep(GATHERING_MS).then(() => {
        this.gathering = undefined;
        return recordAnswers({ batch, partId: null, answers }, means.signal);
      }),
    };
    return this.gathering.recorded;
  }
}
