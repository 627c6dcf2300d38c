import type { Gateway } from "../gateway";
import { ClientLeft, type Client } from "../transport";

const QUEUED_BYTES = 64 * 1024;

function headersOf(list: string[]): Headers {
  const headers = new Headers();
  for (let index = 0; index < list.length; index += 2) headers.set(list[index]!, list[index + 1]!);
  return headers;
}

class WebClient implements Client {
  readonly method: string;
  readonly path: string;
  readonly query: string;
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
    try {
      for await (const chunk of this.streamBody()) {
        bytes += chunk.length;
        if (!fits(bytes)) return null;
        chunks.push(chunk);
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
    this.respond(
      new Response(status === 204 ? null : (body as BodyInit), { status, headers: headersOf(headers) }),
    );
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
    this.respond(new Response(body, { status, headers: headersOf(headers) }));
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
    // A route handler must answer even a client that has gone.
    void gateway
      .serve(new WebClient(request, respond))
      .then(() => respond(new Response(null, { status: 499 })));
  });
}
