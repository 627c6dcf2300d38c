import type { IncomingMessage, ServerResponse } from "node:http";
import { settings } from "@/lib/core/settings";
import type { Gateway } from "../gateway";
import { ClientLeft, type Client } from "../transport";

class NodeClient implements Client {
  readonly method: string;
  readonly path: string;
  readonly query: string;
  left = false;
  leftAt: number | undefined;
  onLeave: (() => void) | undefined;
  onDrain: (() => void) | undefined;

  constructor(
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
  ) {
    const url = request.url!;
    const query = url.indexOf("?");
    this.method = request.method!;
    this.path = query < 0 ? url : url.slice(0, query);
    this.query = query < 0 ? "" : url.slice(query + 1);
    response.on("close", () => this.leave());
  }

  header(name: string): string | undefined {
    return this.request.headers[name] as string | undefined;
  }

  readBody(fits: (bytes: number) => boolean): Promise<Buffer | null> {
    if (this.left) return Promise.reject(new ClientLeft());
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let bytes = 0;
      this.onLeave = () => reject(new ClientLeft());
      const onData = (chunk: Buffer): void => {
        if (!this.left && fits((bytes += chunk.length))) return void chunks.push(chunk);
        // The rest still flows, unread, so that the client gets to see its refusal.
        this.request.off("data", onData);
        chunks.length = 0;
        resolve(null);
      };
      this.request.on("data", onData);
      this.request.on("end", () =>
        resolve(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks.splice(0))),
      );
    });
  }

  async *streamBody(): AsyncIterable<Uint8Array> {
    try {
      yield* this.request.iterator({ destroyOnReturn: false });
    } finally {
      // A client that is still sending may not read its answer until it has finished.
      this.request.resume();
    }
  }

  send(status: number, headers: string[], body: Buffer | string): void {
    headers.push("content-length", String(Buffer.byteLength(body)));
    this.response.writeHead(status, headers);
    this.end(body);
  }

  start(status: number, headers: string[]): void {
    const { response } = this;
    response.on("drain", () => this.onDrain?.());
    // Corked, so that frames which came with the provider's headers leave in the same packet as ours.
    response.cork();
    response.writeHead(status, headers).flushHeaders();
    process.nextTick(() => response.uncork());
  }

  write(chunk: Buffer): boolean {
    return this.response.write(chunk);
  }

  end(last: Buffer | string): void {
    const { response } = this;
    response.end(last);
    // An end that nobody reads would stay in memory for as long as the connection lives.
    if (response.writableLength > 0) response.setTimeout(settings().SLUICE_STALLED_READER_MS);
  }

  hangUp(): void {
    this.response.destroy();
    // An answer that is queued behind another on its connection never closes.
    this.leave();
  }

  private leave(): void {
    if (this.left || this.response.writableEnded) return;
    this.left = true;
    this.leftAt = performance.now();
    this.onLeave?.();
  }
}

export function serveNode(gateway: Gateway, request: IncomingMessage, response: ServerResponse): void {
  void gateway.serve(new NodeClient(request, response));
}
