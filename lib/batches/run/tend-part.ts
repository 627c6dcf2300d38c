import { findProvider } from "@/lib/booking/recall";
import { messageOf } from "@/lib/core/errors";
import { log } from "@/lib/core/log";
import { HOUR_MS, MINUTE_MS } from "@/lib/core/time";
import type { BatchPart } from "@/lib/stores/generated/client";
import { BATCH_APIS } from "../providers/apis";
import { ProviderRefused, SENT_WITHIN_MS, type Link, type ProviderBatchApi } from "../providers/types";
import { PartLines } from "./part-lines";
import { endPart, isHandleOfPart, notePart, PART_PATIENCE_MS } from "./parts";
import { unwantedBatches, withoutBatchApi } from "./route";
import { meaningOf } from "./turned-down";
import type { Turn } from "./turn";

/** A provider may not find a batch at once. */
const NOT_FOUND_PATIENCE_MS = 10 * MINUTE_MS;
/** With less time left than this, a batch stops waiting for a provider that takes none of it. */
const LANE_RESERVE_MS = 4 * HOUR_MS;

/** Takes one part as far as it can go now. Every step is safe to repeat. */
class Tending {
  private readonly lines: PartLines;
  private readonly api: ProviderBatchApi;

  constructor(
    private readonly turn: Turn,
    private readonly part: BatchPart,
    private readonly link: Link,
  ) {
    this.lines = new PartLines(turn, part, link);
    this.api = BATCH_APIS[link.provider.protocol];
  }

  async send(): Promise<void> {
    const { turn, part, link, api } = this;
    const tried = part.state === "sending";
    const sought = {
      tag: part.id,
      sinceMs: part.createdAt.getTime(),
      lines: part.lines,
      isTaken: isHandleOfPart,
    };
    const found = tried ? await api.find(link, sought) : {};
    if (found.unsure && !turn.ending && !this.isLate) return;
    let { handle } = found;
    if (!handle) {
      const submission = turn.ending ? null : await this.lines.submission();
      if (!submission) return endPart(turn.batch, part);
      if (tried && this.isLate) return this.giveUp("It could not be sent.");
      // Sent much later, it could not be found again. Its lines go into a new part.
      if (tried && Date.now() - sought.sinceMs > SENT_WITHIN_MS / 2) return endPart(turn.batch, part);
      await notePart(turn.batch, part.id, { state: "sending" });
      try {
        handle = await api.submit(link, submission);
      } catch (error) {
        if (!(error instanceof ProviderRefused)) throw error;
        return this.heed(error);
      }
    }
    await notePart(turn.batch, part.id, { state: "sent", handle });
  }

  async poll(handle: string): Promise<void> {
    const { turn, part, link, api } = this;
    const { ended, answered, failure } = await api.poll(link, handle);
    if (!ended) {
      if (answered !== part.answered) await notePart(turn.batch, part.id, { answered });
      return turn.ending ? api.cancel(link, handle) : undefined;
    }
    const results = await this.lines.collect(api.results(link, handle));
    if (turn.ending) return endPart(turn.batch, part);
    if (failure) return this.heed({ message: failure });
    // Sending them again would be paid for again, and might end the same way.
    if (results === 0 && answered > 0) return this.giveUp("It kept back the results of lines that it ran.");
    if (results === 0) return this.setBack("It ran none of the lines.");
    // However long it was turned down for, parts of one line are as small as they get.
    const { setbacks, lines } = turn.batch;
    await endPart(turn.batch, part, Math.min(setbacks, Math.ceil(Math.log2(lines))) >> 1);
  }

  private get isLate(): boolean {
    return this.turn.batch.expiresAt.getTime() - Date.now() < LANE_RESERVE_MS;
  }

  private heed(refusal: { status?: number; message: string }): Promise<void> {
    const { provider, model, lines } = this.part;
    const { status, message } = refusal;
    log.warn({ provider, status, cause: message }, "A provider turned a batch down");
    const meaning = meaningOf(refusal, lines);
    if (meaning === "no_api") withoutBatchApi.set(`${provider} ${model}`, true);
    return meaning === "passing" ? this.setBack(message) : this.giveUp(message);
  }

  private setBack(cause: string): Promise<void> {
    const { batch } = this.turn;
    return this.isLate ? this.giveUp(cause) : endPart(batch, this.part, batch.setbacks + 1);
  }

  private giveUp(cause: string): Promise<void> {
    const { provider, batchId: batch } = this.part;
    log.warn({ provider, batch, cause }, "A batch goes on without its provider's batch API");
    unwantedBatches.set(`${provider} ${batch}`, true);
    // Without its setbacks, so that another provider gets parts of full size.
    return endPart(this.turn.batch, this.part, 0);
  }
}

/** Sends a part, or asks after it and books its results. Never rejects for what its provider does. */
export async function tendPart(turn: Turn, part: BatchPart): Promise<void> {
  const { host, signal } = turn.means;
  const ageMs = Date.now() - part.createdAt.getTime();
  const provider = await findProvider(part.provider);
  if (!provider || ageMs > PART_PATIENCE_MS || (turn.ending && part.state === "filling"))
    return endPart(turn.batch, part);
  try {
    const upstream = await host.upstreams.open(provider);
    const tending = new Tending(turn, part, { provider, upstream, signal });
    await (part.handle ? tending.poll(part.handle) : tending.send());
  } catch (error) {
    if (signal.aborted) return;
    const missing = error instanceof ProviderRefused && error.status === 404;
    if (missing && ageMs > NOT_FOUND_PATIENCE_MS) return endPart(turn.batch, part, turn.batch.setbacks + 1);
    log.warn(
      { batch: part.batchId, provider: provider.id, cause: messageOf(error) },
      "A part of a batch has to wait",
    );
  }
}
