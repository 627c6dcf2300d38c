import { isBuiltInKey, SIGNED_KEY_PREFIX } from "@/lib/contracts/documents";
import type { BatchOrigin } from "@/lib/core/batches";
import { Refusal, REFUSAL_STATUS } from "@/lib/core/refusals";
import { MINUTE_MS } from "@/lib/core/time";
import { sendRefusal } from "@/lib/gateway/answers";
import { Call, type Order } from "@/lib/gateway/call";
import type { Caller } from "@/lib/gateway/caller";
import { signedHash } from "@/lib/gateway/credentials";
import type { Host } from "@/lib/gateway/host";
import { readOrder } from "@/lib/gateway/read-order";
import { destinationOf } from "@/lib/protocols/protocols";
import type { Batch } from "@/lib/stores/generated/client";
import { db } from "@/lib/stores/postgres";
import { haltBatch, resumeBatch } from "./claims";
import { LineClient } from "./line-client";
import type { OpenLine } from "./open-lines";
import type { Answer } from "./record";
import type { Slots } from "./slots";

/** Then other batches get their turn. */
const LONGEST_TURN_MS = 2 * MINUTE_MS;

/** A line, read as the call that it is to be. */
export interface LineCall {
  line: OpenLine;
  call: Call;
  order: Order;
}

interface Means {
  host: Host;
  slots: Slots;
  /** Only its rate binds. Most of a line's work is awaited, so a `Pace` could not time it. */
  reading: Slots;
  /** Aborts when the worker is to stop. */
  signal: AbortSignal;
}

/** By the key's secret of the moment, so that rotating it does not stop its batches. */
async function keyHashOf({ keyId, tenantId }: Batch): Promise<string> {
  if (isBuiltInKey(keyId)) return signedHash(keyId, tenantId);
  if (keyId.startsWith(SIGNED_KEY_PREFIX)) return signedHash(keyId.slice(SIGNED_KEY_PREFIX.length), tenantId);
  return (await db().key.findUnique({ where: { id: keyId } }))?.hash ?? "";
}

/** A refusal's own message speaks of one call, and advises a lower cap, which a stored line cannot be given. */
function reasonOfPause({ code, message, details }: Refusal): string {
  if (code === "insufficient_credit")
    return "Your credit does not cover the most that the batch's next line may cost. Add credit.";
  if (code === "budget_exceeded")
    return `The budget ${details.param} has no room for the batch's next line. Have it raised, or wait for its next period.`;
  return message;
}

export function answerOf({ number }: OpenLine, call: Call): Answer {
  const { status, body } = call.client as LineClient;
  return { number, status, body };
}

/** One worker's spell with a batch: who its lines call as, and whether more may start. */
export class Turn {
  /** Set by `signIn`, unless that halts the turn. */
  caller!: Caller;
  private halted = false;
  /** What stopped the lines, if it is for the tenant to mend. */
  private obstacle: Refusal | undefined;
  private keyHash = "";
  private resuming: Promise<void> | undefined;
  private readonly endsAtMs: number;

  constructor(
    readonly batch: Batch,
    readonly means: Means,
  ) {
    this.endsAtMs = Math.min(Date.now() + LONGEST_TURN_MS, batch.expiresAt.getTime());
  }

  /** It is cancelled or has expired. */
  get ending(): boolean {
    return this.batch.status === "cancelling" || Date.now() >= this.batch.expiresAt.getTime();
  }

  /** Though its time may be up. */
  get unhindered(): boolean {
    return !this.halted && !this.ending && !this.means.signal.aborted;
  }

  get mayStart(): boolean {
    return this.unhindered && Date.now() < this.endsAtMs;
  }

  get paused(): boolean {
    return this.obstacle !== undefined;
  }

  halt(): void {
    this.halted = true;
  }

  async signIn(): Promise<void> {
    this.keyHash = await keyHashOf(this.batch);
    try {
      this.caller = await this.means.host.callers.current(this.keyHash);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.isPassing(error);
      this.halt();
    }
  }

  newCall({ body }: OpenLine): Call {
    const client = new LineClient(this.batch, body);
    const call = new Call(client, destinationOf(client).protocol);
    const { claims } = this.batch.origin as unknown as BatchOrigin;
    call.claims = claims && { ...claims, tenant: this.batch.tenantId, endUser: claims.endUser };
    call.caller = this.caller = this.means.host.callers.cached(this.keyHash, call.startMs) ?? this.caller;
    return call;
  }

  /** Through the same reading and ownership checks as a live call. Throws a Refusal. */
  async read(line: OpenLine, call: Call, peeked?: Order): Promise<LineCall> {
    // Whose an object is may have changed meanwhile.
    if (peeked?.request.objects.length === 0) return { line, call, order: (call.order = peeked) };
    const order = await readOrder(
      this.means.host.ownership,
      call,
      destinationOf(call.client).endpoint!,
      line.body,
    );
    if (order.request.stream || order.request.background)
      throw new Refusal("invalid_request", "A line of a batch can neither stream nor run in the background.");
    order.lane = "bulk";
    order.labels.tags = [...(order.labels.tags ?? []), this.batch.id];
    return { line, call, order };
  }

  async waitToRead({ body }: OpenLine): Promise<void> {
    const release = await this.means.reading.take(this.batch.tenantId, 1, body.length);
    release();
  }

  /** To see whether a provider's batch API could take it. Nothing for a `sooner` batch, or a line that is refused. */
  async peek(line: OpenLine): Promise<LineCall | undefined> {
    if (this.batch.sooner) return undefined;
    await this.waitToRead(line);
    return this.read(line, this.newCall(line)).catch(() => undefined);
  }

  /** The line's answer, unless the refusal says nothing against the line, which then stays open. */
  answerTo(line: OpenLine, call: Call, refusal: unknown): Answer | undefined {
    if (!(refusal instanceof Refusal)) throw refusal;
    if (this.isPassing(refusal)) return undefined;
    sendRefusal(call, refusal);
    return answerOf(line, call);
  }

  /** A line has been admitted. */
  noteProgress(): void {
    if (this.batch.status !== "paused") return;
    this.batch.pausedAt = null;
    this.resuming ??= resumeBatch(this.batch.id).catch(() => {});
  }

  /** Pauses the batch for want of money, and cancels it if its key is no longer good. */
  async recordObstacle(): Promise<void> {
    await this.resuming;
    if (!this.obstacle) return;
    const { code, details } = this.obstacle;
    if (REFUSAL_STATUS[code] !== 401)
      return haltBatch(this.batch, "paused", {
        code,
        message: reasonOfPause(this.obstacle),
        param: details.param,
      });
    if (this.keyHash !== (await keyHashOf(this.batch))) return;
    const problem = { code, message: "The key that made this batch has been revoked or has expired." };
    await haltBatch(this.batch, "cancelling", problem);
  }

  /** Whether the same call may be admitted later. Halts the turn if that is for the tenant to bring about. */
  isPassing(refusal: Refusal): boolean {
    const status = REFUSAL_STATUS[refusal.code];
    if (status !== 401 && status !== 402 && refusal.code !== "tenant_suspended")
      return refusal.details.retryAfterMs !== undefined;
    this.obstacle ??= refusal;
    this.halt();
    return true;
  }
}
