import type { Gateway } from "../gateway";
import { ClientLeft, type Client } from "../transport";

const QUEUED_BYTES = 64 * 1024;

/** A Response would copy headers that were made for it beforehand. */
function responseOf(status: number, headers: string[], body: BodyInit | null): Response {
  const response = new Response(body, { status });
  for (let index = 0; index < headers.length; index += 2)
    response.headers.set(headers[index]!, headers[index + 1]!);
  return response;
}

class WebClient implements Client {
  readonly method: string;
  readonly path: string;
  readonly query: string;
  answered = false;
  left: boolean;
  leftAt: number | undefined;
  onLeave: (() => void) | undefined;
  onDrain: (() => void) | undefined;
  private stream: ReadableStreamDefaultController<Uint8Array> | undefined;

  constructor(
    private readonly request: Request,
    private readonly respond: (response: Response) => void,
  ) {
    this.method = request.method;
    const { pathname, search } = new URL(request.url);
    this.path = pathname;
    this.query = search.slice(1);
    this.left = request.signal.aborted;
    request.signal.addEventListener("abort", () => this.leave());
  }

  header(name: string): string | undefined {
    return this.request.headers.get(name) ?? undefined;
  }

  async readBody(fits: (bytes: number) => boolean): Promise<Buffer | null> {
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    // Not `streamBody`, whose two iterators would each make several promises for every chunk.
    const reader = this.request.body?.getReader();
    try {
      for (let chunk; (chunk = (await reader?.read())?.value); chunks.push(chunk)) {
        bytes += chunk.length;
        if (!fits(bytes)) return null;
      }
    } catch {
      throw new ClientLeft();
    }
    return Buffer.concat(chunks);
  }

  async *streamBody(): AsyncIterable<Uint8Array> {
    // Cancelling the body would drop the connection before the refusal is sent.
    yield* this.request.body?.values({ preventCancel: true }) ?? [];
  }

  send(status: number, headers: string[], body: Buffer | string): void {
    this.answered = true;
    this.respond(responseOf(status, headers, status === 204 ? null : (body as BodyInit)));
  }

  start(status: number, headers: string[]): void {
    const body = new ReadableStream<Uint8Array>(
      {
        start: (stream) => {
          this.stream = stream;
          // Next sends the headers with the first chunk.
          stream.enqueue(new Uint8Array());
        },
        // Deferred, because the stream may pull from inside `write`.
        pull: () => queueMicrotask(() => this.onDrain?.()),
        cancel: () => this.leave(),
      },
      new ByteLengthQueuingStrategy({ highWaterMark: QUEUED_BYTES }),
    );
    this.answered = true;
    this.respond(responseOf(status, headers, body));
  }

  write(chunk: Buffer): boolean {
    if (this.left) return true;
    this.stream!.enqueue(chunk);
    return this.stream!.desiredSize! > 0;
  }

  end(last: Buffer | string): void {
    if (this.left) return;
    this.stream!.enqueue(Buffer.from(last));
    this.stream!.close();
  }

  hangUp(): void {
    this.stream?.error(new Error("Sluice dropped a client that had stopped reading"));
    this.leave();
  }

  private leave(): void {
    if (this.left) return;
    this.left = true;
    this.leftAt = performance.now();
    this.onLeave?.();
  }
}

export function serveWeb(gateway: Gateway, request: Request): Promise<Response> {
  return new Promise((respond) => {
    const client = new WebClient(request, respond);
    // A route handler must answer even a client that has gone.
    void gateway.serve(client).then(() => client.answered || respond(new Response(null, { status: 499 })));
  });
}
