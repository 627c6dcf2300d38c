import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../failure";
import { Store } from "../store";
import { tokensIn } from "../output";
import type { Batch, Ending, Line, Order } from "./batch";

const DELAY_MS = 100;
/** The built-in simulator shares its thread with a gateway. */
const TURN_MS = 2;
/** For one batch, so that its results fit in a store. Lines beyond it fail. */
const MAX_RESULT_BYTES = 40 * 2 ** 20;
const LINE_BYTES = 200;
const MOST_LINES = { openai: 50_000, anthropic: 100_000, gemini: 200_000 };

export interface BatchOptions {
  /** False answers 404 to every request for a batch, as a server without the API does. */
  served?: boolean;
  /** In place of each vendor's own limit. */
  mostLines?: number;
  /** In all unfinished batches. One that would pass it is taken, and then turned down as a whole. */
  enqueuedTokens?: number;
  /** False answers 500 to a new batch, and keeps nothing of it. */
  takes?: boolean;
  /** False answers 500 when one of Anthropic's batches is to be deleted. */
  deletes?: boolean;
}

export interface SubmittedBatch {
  id: string;
  protocol: Batch["protocol"];
  /** Of the live call that each line stands for. */
  path: string;
  headers: Batch["head"]["headers"];
  lines: { id: string; body: unknown }[];
  finished: number;
  ending: Ending | undefined;
  /** Whether any of its prompts or answers can still be fetched. */
  kept: boolean;
}

/** What a test can do to a simulator's batches. */
export interface BatchControls {
  /** Replaces the options. */
  configure(options: BatchOptions): void;
  /** No line finishes by itself until `release`. A batch can still be cancelled. */
  hold(): void;
  release(): void;
  /** Finishes so many more lines of each unfinished batch, in their order. */
  finish(lines: number): Promise<void>;
  /** Ends each unfinished batch as if its time were up. */
  expire(): void;
  /** Oldest first. */
  submitted(): SubmittedBatch[];
}

/** Answers a line as a live call, or with the failure that is given. */
type LineServer = (batch: Batch, line: Line, failure?: Failure) => Promise<Required<Line>["result"]>;

const tokensOf = ({ lines }: Order): number => tokensIn(lines.map(({ body }) => body));
const sizeOf = ({ lines }: Order): number =>
  lines.reduce((sum, { body }) => sum + body.length + LINE_BYTES, 0);

/** The batches of one simulator, in all protocols. One runs at a time, which bounds the memory. */
export class Batches implements BatchControls {
  private readonly store = new Store<Batch>("batch");
  private isHeld = false;
  private work: Promise<void> = Promise.resolve();
  private lastMs = 0;

  constructor(
    private options: BatchOptions,
    private readonly serveLine: LineServer,
  ) {}

  configure(options: BatchOptions): void {
    this.options = options;
  }

  hold(): void {
    this.isHeld = true;
  }

  release(): void {
    this.isHeld = false;
    this.wake();
  }

  finish(lines: number): Promise<void> {
    return this.inTurn(async () => {
      for (const batch of this.unfinished()) await this.run(batch, batch.finished + lines);
    });
  }

  expire(): void {
    for (const batch of this.unfinished()) this.end(batch, "expired");
  }

  submitted(): SubmittedBatch[] {
    return this.oldestFirst().map((batch) => {
      const { id, protocol, head, finished, ending } = batch;
      const lines = batch.lines.map((line) => ({ id: line.id, body: JSON.parse(line.body) as unknown }));
      const { path, headers } = head;
      return { id, protocol, path, headers, lines, finished, ending, kept: batch.isKept(batch) };
    });
  }

  add(order: Order): Batch {
    this.requireServed();
    const { mostLines = MOST_LINES[order.protocol], enqueuedTokens, takes = true } = this.options;
    if (!takes) throw new Failure(500, "server_error", "The batch could not be made.");
    const { lines } = order;
    if (lines.length === 0 || lines.length > mostLines)
      throw new Failure(400, "invalid_value", `A batch must have from 1 to ${mostLines} requests.`);
    if (new Set(lines.map(({ id }) => id)).size < lines.length)
      throw new Failure(400, "duplicate_custom_id", "Each request must have an id of its own.");
    // No two are made at one time, so that lists have one order.
    this.lastMs = Math.max(Date.now(), this.lastMs + 1);
    const batch: Batch = { ...order, createdMs: this.lastMs, finished: 0, failed: 0, resultBytes: 0 };
    const enqueued = (): number =>
      [batch, ...this.unfinished()].reduce((sum, each) => sum + tokensOf(each), 0);
    if (enqueuedTokens !== undefined && enqueued() > enqueuedTokens) {
      const message = `Enqueued token limit reached in organization org-simulated. Limit: ${enqueuedTokens} enqueued tokens.`;
      batch.refusal = new Failure(429, "token_limit_exceeded", message);
      if (order.protocol !== "openai") throw batch.refusal;
    }
    this.store.put(batch.id, batch, sizeOf(batch));
    if (!this.store.has(batch.id)) throw new Failure(413, "request_too_large", "The batch is too large.");
    this.wake();
    return batch;
  }

  get(protocol: Batch["protocol"], id: string): Batch {
    this.requireServed();
    const batch = this.store.get(id);
    if (batch.deleted || batch.protocol !== protocol) throw new Failure(404, "not_found", "No such batch.");
    return batch;
  }

  /** Oldest first. */
  list(protocol: Batch["protocol"]): Batch[] {
    this.requireServed();
    return this.oldestFirst().filter((batch) => batch.protocol === protocol && !batch.deleted);
  }

  /** It ends a moment later. `status` is the protocol's refusal for a batch that has ended. */
  cancel(batch: Batch, status: number): Batch {
    if (batch.ending) throw new Failure(status, "batch_ended", "A batch that has ended cannot be cancelled.");
    batch.cancelledMs ??= Date.now();
    this.wake();
    return batch;
  }

  remove(batch: Batch): void {
    if (this.options.deletes === false)
      throw new Failure(500, "api_error", "The batch could not be deleted.");
    batch.deleted = true;
  }

  private requireServed(): void {
    if (this.options.served === false) throw new Failure(404, "unknown_url", "Unknown request URL.");
  }

  private oldestFirst(): Batch[] {
    return this.store.all().sort((a, b) => a.createdMs - b.createdMs);
  }

  private unfinished(): Batch[] {
    return this.oldestFirst().filter(({ ending }) => !ending);
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    return (this.work = this.work.then(step));
  }

  private wake(): void {
    const runAll = async (): Promise<void> => {
      for (const batch of this.unfinished()) await this.run(batch, this.isHeld ? 0 : Infinity);
    };
    void sleep(DELAY_MS, undefined, { ref: false }).then(() => this.inTurn(runAll));
  }

  private async run(batch: Batch, upTo: number): Promise<void> {
    const isOpen = (): boolean => !batch.ending && !batch.refusal && !batch.cancelledMs;
    for (let sinceMs = performance.now(); isOpen() && batch.finished < Math.min(upTo, batch.lines.length);) {
      const line = batch.lines[batch.finished]!;
      const isFull = batch.resultBytes > MAX_RESULT_BYTES;
      const failure = isFull ? new Failure(500, "no_room", "The batch's results are too large.") : undefined;
      line.result = await this.serveLine(batch, line, failure);
      batch.finished++;
      batch.resultBytes += line.result.body.length;
      if (line.result.status !== 200) batch.failed++;
      if (performance.now() - sinceMs < TURN_MS) continue;
      await nextTurn();
      sinceMs = performance.now();
    }
    if (batch.ending) return;
    if (batch.refusal) this.end(batch, "refused");
    else if (batch.cancelledMs) this.end(batch, "cancelled");
    else if (batch.finished === batch.lines.length) this.end(batch, "completed");
  }

  private end(batch: Batch, ending: Ending): void {
    Object.assign(batch, { ending, endedMs: Date.now() });
    batch.onEnd(batch);
    for (const line of batch.lines) delete line.result;
  }
}
