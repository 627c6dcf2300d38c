import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { settings } from "@/lib/core/settings";
import type { Gateway } from "../gateway";
import { ClientLeft, type Client } from "../transport";

class NodeClient implements Client {
  readonly method: string;
  readonly path: string;
  readonly query: string;
  private readonly socket: Socket;
  private readonly frames: Buffer[] = [];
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
    this.socket = request.socket;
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
        finish(null);
      };
      const onEnd = (): void => finish(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks));
      // A listener that stayed would keep the body for as long as the request lives.
      const finish = (body: Buffer | null): void => {
        this.request.off("data", onData).off("end", onEnd);
        this.onLeave = undefined;
        resolve(body);
      };
      this.request.on("data", onData).on("end", onEnd);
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
    // Frames that came in one read leave in one write, which costs about as much as one frame's.
    if (this.frames.push(chunk) === 1) process.nextTick(() => this.flush());
    return !this.response.writableNeedDrain;
  }

  private flush(): void {
    const frames = this.frames.splice(0);
    if (frames.length > 0) this.response.write(frames.length === 1 ? frames[0]! : Buffer.concat(frames));
  }

  end(last: Buffer | string): void {
    const { response } = this;
    this.flush();
    response.end(last);
    // An end that nobody reads would stay in memory for as long as the connection lives.
    if (response.writableLength > 0) response.setTimeout(settings().SLUICE_STALLED_READER_MS);
  }

  get unsentBytes(): number {
    return this.left || this.socket.destroyed ? 0 : this.response.writableLength;
  }

  whenSent(done: () => void): void {
    const { socket } = this;
    socket.once("close", done);
    this.response.once("close", () => {
      socket.off("close", done);
      done();
    });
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
