import { correctBulkBuckets } from "@/lib/admission/durable";
import { correctionOf, type Corrections } from "@/lib/admission/holds";
import { tariffsOf, type Tariffs } from "@/lib/booking/recall";
import { totalOf } from "@/lib/core/lists";
import { cleanText } from "@/lib/core/text";
import { BATCH_MODE, type Mode } from "@/lib/core/usage";
import { bill, showsWork } from "@/lib/gateway/bill";
import { cacheScopeOf } from "@/lib/gateway/caller";
import { dispatchTo } from "@/lib/gateway/dispatch";
import { failureOf } from "@/lib/gateway/failure";
import { readRequest } from "@/lib/gateway/read-order";
import { destinationOf, specOf } from "@/lib/protocols/protocols";
import { translate } from "@/lib/protocols/translation/translate";
import type { CallRequest, Dialect, Dispatch } from "@/lib/protocols/types";
import type { BatchPart } from "@/lib/stores/generated/client";
import { redis } from "@/lib/stores/redis";
import { PAGE_BYTES, PAGE_LINES } from "../lines";
import type { Link, ProviderResult, Submission } from "../providers/types";
import { LineClient } from "./line-client";
import { openLines, type OpenLine } from "./open-lines";
import type { LineTerms } from "./parts";
import { recordAnswers, type Answer } from "./record";
import type { Turn } from "./turn";

const ID_PREFIX = "line";

/** OpenAI's lines name the default tier, though they are billed as a batch's. */
const inBatch = (modes: Mode[]): Mode[] => [
  ...modes.filter((mode) => !/^(tier|processing):/.test(mode)),
  BATCH_MODE,
];

/** The lines of one part: as the provider is sent them, and as its results answer them. */
export class PartLines {
  private readonly tariffs = new Map<string, Tariffs>();
  private readonly dialect: Dialect;
  private readonly cacheScope: string;

  constructor(
    private readonly turn: Turn,
    private readonly part: BatchPart,
    private readonly link: Link,
  ) {
    this.dialect = destinationOf(new LineClient(turn.batch, Buffer.alloc(0))).protocol.dialect;
    this.cacheScope = cacheScopeOf(turn.batch.tenantId);
  }

  /** Null if it has no open line. */
  async submission(): Promise<Submission | null> {
    const { value: first } = await this.open().next();
    if (!first) return null;
    const request = this.requestOf(first);
    const { id: tag, model } = this.part;
    const path = request.pathFor(this.dispatchOf(first));
    return { tag, model, path, headers: request.headers, lines: () => this.outgoing() };
  }

  /** Returns how many results there were, with those that an earlier try has booked. */
  async collect(results: AsyncIterable<ProviderResult>): Promise<number> {
    const page = new Map<number, ProviderResult>();
    let [bytes, count] = [0, 0];
    for await (const result of results) {
      const number = Number(result.id.slice(ID_PREFIX.length));
      if (!(Number.isInteger(number) && number > 0 && number < 2 ** 31)) continue;
      page.set(number, result);
      count++;
      if ((bytes += result.body.length) < PAGE_BYTES && page.size < PAGE_LINES) continue;
      await this.answer(page);
      page.clear();
      bytes = 0;
    }
    await this.answer(page);
    return count;
  }

  /** At the pace of all bulk work, since a worker may share its thread with a gateway. */
  private async *open(among?: number[]): AsyncGenerator<OpenLine, undefined> {
    const { batch, means } = this.turn;
    for await (const line of openLines(batch.id, this.part.id, among)) {
      means.signal.throwIfAborted();
      await this.turn.waitToRead(line);
      yield line;
    }
  }

  private async *outgoing(): AsyncGenerator<{ id: string; body: Buffer }> {
    for await (const line of this.open())
      yield { id: ID_PREFIX + line.number, body: this.requestOf(line).bodyFor(this.dispatchOf(line)) };
  }

  private requestOf({ body }: OpenLine): CallRequest {
    const client = new LineClient(this.turn.batch, body);
    const { protocol, endpoint } = destinationOf(client);
    const to = this.link.provider.protocol;
    return to === protocol.name
      ? readRequest(endpoint!, body, client)
      : translate(endpoint!.name, body, client, to);
  }

  private dispatchOf({ terms }: OpenLine): Dispatch {
    return dispatchTo(
      this.link.provider,
      this.part.model,
      (JSON.parse(terms!) as LineTerms).cap,
      this.cacheScope,
    );
  }

  private async answer(results: Map<number, ProviderResult>): Promise<void> {
    const answers: Answer[] = [];
    for await (const line of this.open([...results.keys()]))
      answers.push(await this.answerOf(line, results.get(line.number)!));
    const { batch, means } = this.turn;
    if (answers.length > 0) await recordAnswers({ batch, partId: this.part.id, answers }, means.signal);
    const corrections = answers.map(({ call }) => correctionOf(call!));
    const sum = [0, 1, 2].map((kind) => totalOf(corrections, (each) => each[kind]!));
    await correctBulkBuckets(await redis(), batch.tenantId, sum as Corrections);
  }

  private async answerOf(line: OpenLine, { status, body, requestId }: ProviderResult): Promise<Answer> {
    const { draft: call, ...terms } = JSON.parse(line.terms!) as LineTerms;
    const { provider, upstream } = this.link;
    const metering = status < 300 ? this.requestOf(line).meterAnswer(body) : null;
    const outcome = {
      sent: true,
      status,
      headers: {},
      firstByteMs: undefined,
      interruption: null,
      streamed: false,
    };
    const failure = failureOf(
      { ...outcome, metering, rest: body },
      specOf(provider.protocol).dialect,
      upstream,
    );
    if (metering?.usage) metering.usage.modes = inBatch(metering.usage.modes);
    if (showsWork(metering)) {
      const name = `${call.priceId} ${call.rateId} ${call.markupPercent}`;
      if (!this.tariffs.has(name)) this.tariffs.set(name, await tariffsOf(call));
      bill(
        call,
        metering,
        { ...terms, modes: inBatch(terms.modes) },
        this.tariffs.get(name)!,
        BigInt(call.hold),
      );
    }
    call.httpStatus = status;
    call.providerRequestId = requestId && cleanText(requestId, 200);
    if (!failure) return { number: line.number, status, body: metering!.answer ?? body, call };

    call.status = "failed";
    call.errorCode = failure.error.code ?? failure.error.type ?? "provider_error";
    if (call.flags.includes("translated")) delete failure.error.type;
    const error = Buffer.from(this.dialect.errorBody(failure.status, failure.error));
    return { number: line.number, status: failure.status, body: error, call };
  }
}
