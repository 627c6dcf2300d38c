import { NO_CORRECTIONS } from "@/lib/admission/holds";
import { newId } from "@/lib/core/ids";
import { totalOf } from "@/lib/core/lists";
import { OneAtATime } from "@/lib/core/one-at-a-time";
import type { Refusal } from "@/lib/core/refusals";
import { Admitter, type Admitted } from "@/lib/gateway/admit";
import { dispatchTo } from "@/lib/gateway/dispatch";
import { billingTermsOf, cancellationOf, draftOf } from "@/lib/gateway/settlement";
import type { BatchPart } from "@/lib/stores/generated/client";
import { PAGE_BYTES, PAGE_LINES } from "../lines";
import { batchApiOf } from "../providers/apis";
import type { Lane } from "./lane";
import { addToPart, type HeldLine, type Part } from "./parts";
import { allot, type QuotedLine } from "./purses";
import type { LineCall, Turn } from "./turn";

/** By tenant. Its batches hold their pages one at a time, so that each sees what the others have taken. */
const flushes = new OneAtATime();

/** Holds the lines that go to providers' batch APIs, a page at a time, and packs them into parts. */
export class Filler {
  /** Its limits have no room now, but will have soon, so its parts are worth keeping open. */
  limited = false;
  private page: QuotedLine[] = [];
  private pageBytes = 0;
  private readonly filling: Part[];
  private heldLines: number;
  private readonly mostLines: number;

  constructor(
    private readonly turn: Turn,
    private readonly lane: Lane,
    parts: BatchPart[],
  ) {
    this.filling = parts.filter(({ state }) => state === "filling");
    this.heldLines = totalOf(parts, ({ lines }) => lines);
    // A provider that turns parts down is given ever less at a time.
    this.mostLines = Math.max(1, Math.ceil(turn.batch.lines / 2 ** turn.batch.setbacks));
  }

  /** Halts the turn when no more can be held until a part has ended. */
  async add(line: QuotedLine): Promise<void> {
    if (this.heldLines + this.page.length >= this.mostLines) return this.turn.halt();
    const { quote } = line;
    line.order.providers = [quote.offer.provider.id];
    this.page.push(line);
    this.pageBytes += line.line.body.length;
    const { concurrency = PAGE_LINES } = quote.caller.terms.bulkLimits;
    if (this.page.length >= Math.min(concurrency, PAGE_LINES) || this.pageBytes >= PAGE_BYTES)
      await this.flush();
  }

  async flush(): Promise<void> {
    const { tenantId } = this.turn.batch;
    const page = this.page.splice(0);
    this.pageBytes = 0;
    if (page.length > 0) await flushes.run(tenantId, () => this.holdWhatFits(page));
  }

  private async holdWhatFits(page: QuotedLine[]): Promise<void> {
    const { lines, succeeded, errored } = this.turn.batch;
    const fitting = await allot(page, lines - succeeded - errored - this.heldLines);
    // With none under way, one line is always asked for. It either goes, or tells why the batch must pause.
    const count = Math.max(fitting, this.heldLines === 0 ? 1 : 0);
    if (count < page.length) this.turn.halt();
    await this.hold(page.slice(0, count));
  }

  private async hold(page: LineCall[]): Promise<void> {
    const { admission } = this.turn.means.host;
    const asked = await Promise.allSettled(page.map((line) => this.admit(line)));
    const admitted = asked.flatMap((each) => (each.status === "fulfilled" && each.value) || []);
    const kept = new Set<number>();
    try {
      for (const each of asked) if (each.status === "rejected") throw each.reason;
      const byPart = new Map<Part, HeldLine[]>();
      for (const { held, admitted: each } of admitted) {
        const part = this.place(each);
        byPart.set(part, [...(byPart.get(part) ?? []), held]);
      }
      for (const [part, lines] of byPart) {
        await addToPart(this.turn.batch, part, lines);
        for (const { number } of lines) kept.add(number);
        this.heldLines += lines.length;
        this.turn.noteProgress();
      }
    } finally {
      await Promise.all(
        admitted.map(({ held, admitted: each }) =>
          admission.settle(held.hold, kept.has(held.number) ? NO_CORRECTIONS : cancellationOf(each)),
        ),
      );
    }
  }

  private async admit({
    line,
    call,
    order,
  }: LineCall): Promise<{ held: HeldLine; admitted: Admitted } | undefined> {
    try {
      const admitted = await new Admitter(this.turn.means.host, call, call.caller!, order).admit();
      const terms = {
        ...billingTermsOf(call, admitted),
        draft: draftOf(call, order, admitted),
        cap: admitted.cap,
      };
      return { admitted, held: { number: line.number, terms, hold: admitted.hold } };
    } catch (error) {
      const answer = this.turn.answerTo(line, call, error);
      if (answer) return void (await this.lane.close(line, answer));
      this.limited ||= !this.turn.paused && (error as Refusal).code !== "credit_held";
      this.turn.halt();
    }
  }

  /** Counts the line into a part that has room for it. */
  private place({ quote: { offer, request, caller }, cap }: Admitted): Part {
    const { provider, providerModel: model } = offer;
    const api = batchApiOf(provider);
    if (!api) throw new Error(`The provider ${provider.id} no longer has a batch API`);
    const dispatch = dispatchTo(provider, model, cap, caller.cacheScope);
    const inputs = api.weightOf?.(request.pathFor(dispatch), request.prompt.sequences ?? 1) ?? 1;
    const bytes = request.bodyFor(dispatch).length;
    let part = this.filling.findLast((each) => each.provider === provider.id && each.model === model);
    if (!part || part.inputs + inputs > api.mostLines || part.bytes + bytes > api.mostBytes)
      this.filling.push(
        (part = { id: newId("part"), provider: provider.id, model, lines: 0, inputs: 0, bytes: 0 }),
      );
    part.lines++;
    part.inputs += inputs;
    part.bytes += bytes;
    return part;
  }
}
