import { bookCalls } from "@/lib/booking/book";
import { messageOf } from "@/lib/core/errors";
import { newId } from "@/lib/core/ids";
import { log } from "@/lib/core/log";
import { settings } from "@/lib/core/settings";
import { SECOND_MS } from "@/lib/core/time";
import { waitFor } from "@/lib/core/waiting";
import { Host } from "@/lib/gateway/host";
import { claimBatch, releaseBatch, renewClaims, type Claimant } from "./claims";
import { Slots } from "./slots";
import { takeTurn } from "./take-turn";
import { Turn } from "./turn";

const MOST_TURNS = 32;
const MOST_TURNS_PER_TENANT = 4;
const JOINING_MS = 2 * SECOND_MS;
const REST_AFTER_FAILURE_MS = 2 * SECOND_MS;
/** A line that is only read, and not run, is this much less work. */
const READING_SPEEDUP = 4;

/** One worker's batches. */
export class BatchRunner {
  // Shorter than its holds' lease, so that whoever takes over has published the balance before those are freed.
  private readonly claimant: Claimant = {
    id: newId("runner"),
    leaseMs: Math.floor(0.75 * settings().SLUICE_LEASE_MS),
  };
  private readonly slots = new Slots(
    settings().SLUICE_BULK_CONCURRENCY,
    settings().SLUICE_BULK_LINES_PER_SECOND,
  );
  private readonly reading = new Slots(Infinity, READING_SPEEDUP * settings().SLUICE_BULK_LINES_PER_SECOND);
  private readonly turns = new Map<Turn, Promise<void>>();
  /** Made for the first batch. */
  private host: Host | undefined;
  private renewing: NodeJS.Timeout | undefined;

  constructor(private readonly signal: AbortSignal) {}

  /** Begins a turn with the batch that has waited longest. False if none has. */
  async claim(): Promise<boolean> {
    if (this.turns.size >= MOST_TURNS) return false;
    const batches = [...this.turns.keys()].map(({ batch }) => batch);
    const tenants = batches.map(({ tenantId }) => tenantId);
    // The second half is kept for tenants that have none.
    const mostEach = this.turns.size < MOST_TURNS / 2 ? MOST_TURNS_PER_TENANT : 1;
    const batch = await claimBatch(this.claimant, {
      batches: batches.map(({ id }) => id),
      tenants: tenants.filter((id) => tenants.filter((other) => other === id).length >= mostEach),
    });
    if (!batch) return false;
    const host = (this.host ??= new Host({ forBatches: true }));
    // Not one of the worker's jobs, which end while lines are still finishing.
    this.renewing ??= setInterval(
      () => void this.renew(),
      Math.min(SECOND_MS / 2, this.claimant.leaseMs / 4),
    );
    const turn = new Turn(batch, { host, slots: this.slots, reading: this.reading, signal: this.signal });
    this.turns.set(turn, this.take(turn));
    return true;
  }

  /** Once the signal has aborted. Lines that are running get the time that a gateway's calls do. */
  async stop(): Promise<void> {
    const { host, turns } = this;
    if (!host) return;
    host.stopping = true;
    await waitFor(() => turns.size === 0, settings().SLUICE_DRAIN_MS);
    const neverJournaled = await host.stop(0);
    await Promise.all(turns.values());
    clearInterval(this.renewing);
    await bookCalls(neverJournaled);
  }

  private async take(turn: Turn): Promise<void> {
    try {
      await waitFor(() => turn.means.host.ready(), JOINING_MS);
      await takeTurn(turn);
    } catch (error) {
      log.warn({ batch: turn.batch.id, cause: messageOf(error) }, "A batch was interrupted, and will go on");
      await releaseBatch(turn.batch, REST_AFTER_FAILURE_MS).catch(() => {});
    } finally {
      this.turns.delete(turn);
    }
  }

  private async renew(): Promise<void> {
    const turns = [...this.turns.keys()];
    if (turns.length === 0) return;
    const statuses = await renewClaims(
      this.claimant,
      turns.map(({ batch }) => batch.id),
    ).catch(() => null);
    for (const turn of turns) {
      const status = statuses?.get(turn.batch.id);
      if (!status) turn.halt();
      else if (status === "cancelling") turn.batch.status = status;
    }
  }
}
