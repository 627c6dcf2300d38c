import { setMaxListeners } from "node:events";
import { Readable } from "node:stream";
import type { Dispatcher } from "undici";
import type { ProviderOptions } from "@/lib/contracts/documents";
import { settings } from "@/lib/core/settings";
import { TIMEOUT_CODES, type Interruption } from "../attempt";
import type { Call } from "../call";
import { MOST_ANSWER_BYTES, MOST_ERROR_BYTES, type Outcome } from "../relay";
import type { Upstream } from "../upstreams";

export interface Outgoing {
  upstream: Upstream;
  options: ProviderOptions;
  method: string;
  /** Whole, with the base path and the query. */
  path: string;
  headers: string[];
  body?: Buffer | AsyncIterable<Uint8Array>;
}

/** Given a 2xx answer's content type: our headers for passing it on as it comes, or null to have it whole. */
type Streaming = (contentType: string) => string[] | null;

/** A request's trips to providers, which end together if the gateway must stop. */
export class Trips {
  private readonly abandoned = new AbortController();

  constructor(private readonly call: Call) {
    // A list makes many trips at once.
    setMaxListeners(0, this.abandoned.signal);
  }

  /** Never rejects. `metering` is left for the caller to fill in. */
  async make(
    { upstream, options, headers, body, ...request }: Outgoing,
    streaming?: Streaming,
  ): Promise<Outcome> {
    const outcome: Outcome = {
      ...{ sent: true, status: undefined, headers: {}, firstByteMs: undefined },
      ...{ interruption: null, metering: null, streamed: false, rest: Buffer.alloc(0) },
    };
    this.call.interrupt = () => this.abandon("stopping");
    const timer = setTimeout(() => this.abandon("timeout"), options.totalTimeoutMs);
    try {
      const answer = await upstream.dispatcher.request({
        ...request,
        origin: upstream.origin,
        headers: [...upstream.headers, ...headers],
        body: !body || Buffer.isBuffer(body) ? body : Readable.from(body, { objectMode: false }),
        headersTimeout: options.headersTimeoutMs,
        bodyTimeout: options.idleTimeoutMs,
        signal: this.abandoned.signal,
      });
      outcome.status = answer.statusCode;
      outcome.headers = answer.headers;
      outcome.firstByteMs = this.call.elapsedMs;
      const ours = answer.statusCode < 300 && streaming?.(String(answer.headers["content-type"]));
      outcome.streamed = !!ours;
      if (ours) await this.pass(answer, ours);
      else outcome.rest = await this.collect(answer);
    } catch (error) {
      const { aborted, reason } = this.abandoned.signal;
      const timedOut = TIMEOUT_CODES.includes((error as NodeJS.ErrnoException).code ?? "");
      outcome.interruption = aborted ? (reason.cause as Interruption) : timedOut ? "timeout" : "broken";
    } finally {
      clearTimeout(timer);
    }
    return outcome;
  }

  private abandon(cause: Interruption): void {
    this.abandoned.abort(new Error("Sluice ended this request", { cause }));
  }

  private async collect({ statusCode, body }: Dispatcher.ResponseData): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of body as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > (statusCode < 300 ? MOST_ANSWER_BYTES : MOST_ERROR_BYTES)) this.abandon("too_large");
      this.abandoned.signal.throwIfAborted();
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }

  /** No faster than the client reads. Nothing here is billed, so the provider is left when the client leaves. */
  private async pass({ statusCode, body }: Dispatcher.ResponseData, headers: string[]): Promise<void> {
    const { client } = this.call;
    let resume = (): void => {};
    client.onDrain = () => resume();
    client.onLeave = () => this.abandon("client_left");
    this.abandoned.signal.addEventListener("abort", () => resume());
    client.start(statusCode, headers);
    for await (const chunk of body as AsyncIterable<Buffer>) {
      if (client.left) this.abandon("client_left");
      this.abandoned.signal.throwIfAborted();
      if (client.write(chunk)) continue;
      const stall = setTimeout(() => client.hangUp(), settings().SLUICE_STALLED_READER_MS);
      await new Promise<void>((resolve) => (resume = resolve));
      clearTimeout(stall);
    }
  }
}
