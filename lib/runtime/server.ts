import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { log } from "@/lib/core/log";
import { openLimits } from "@/lib/core/open-limits";
import { MINUTE_MS, SECOND_MS } from "@/lib/core/time";
import { waitFor } from "@/lib/core/waiting";
import { isGatewayPath } from "@/lib/gateway/paths";
import { METRICS_PATH } from "./metrics/endpoint";
import { Connections } from "./connections";

type Handler<Result> = (request: IncomingMessage, response: ServerResponse) => Result;
export type Dashboard = Handler<Promise<void>>;

const TIMEOUTS = {
  headersTimeout: 20 * SECOND_MS,
  // For receiving a file. An answer may stream for as long as its provider takes.
  requestTimeout: 30 * MINUTE_MS,
  // Longer than the minute after which load balancers drop idle connections, so that they close first.
  keepAliveTimeout: 75 * SECOND_MS,
  connectionsCheckingInterval: 5 * SECOND_MS,
};
/** For receiving any other request. Node has only the one timeout for all. */
const RECEIVING_MS = 2 * MINUTE_MS;
const UPLOAD_PATH =
  /^\/(upload\/|(v1\/(files|messages\/batches)|api\/v1\/tenants\/[^/]+\/batch-files)(\?|$))/;
/** What OpenAI's SDKs ask for when their base URL lacks its last part. Next would answer with a page. */
const WITHOUT_VERSION = /^\/(chat\/completions|responses|embeddings)$/;
const IDLE_CHECK_MS = 100;
export const BACKLOG = 4096;

function answer(response: ServerResponse, status: number, body: object): void {
  const retry = status === 503 && { "retry-after": "1" };
  response.writeHead(status, { "content-type": "application/json", "cache-control": "no-store", ...retry });
  response.end(JSON.stringify(body));
}

/** As Next will read it, with dot segments resolved. Null where Next would fail on it. */
function pathOf(url: string): string | null {
  try {
    const { pathname } = new URL(url, "http://localhost");
    decodeURIComponent(pathname);
    return pathname;
  } catch {
    return null;
  }
}

/** The one port. It listens from the first moment, and each role plugs in once it has started. */
export class FrontServer {
  gateway?: Handler<void>;
  dashboard?: Dashboard;
  metrics?: Handler<void>;
  /** Unset while the roles are starting. */
  ready?: () => boolean;
  readonly http: Server;
  private readonly connections = new Connections(
    openLimits().connections,
    (url) => isGatewayPath(url) || UPLOAD_PATH.test(url),
  );
  private readonly sockets = this.connections.open;
  private readonly firstSeenMs = new WeakMap<ServerResponse, number>();
  private dashboardRequests = 0;
  private withdrawing = false;

  constructor(private readonly callsGoThroughNext: boolean) {
    this.http = createServer(TIMEOUTS, (request, response) => {
      if (this.withdrawing) response.shouldKeepAlive = false;
      if (!this.connections.begin(response)) return;
      if (this.gateway && isGatewayPath(request.url!)) this.gateway(request, response);
      else this.serveOther(request, response);
    });
    this.http.on("connection", (socket) => this.connections.add(socket));
    const checking = setInterval(
      () => this.dropSlowSenders(Date.now()),
      TIMEOUTS.connectionsCheckingInterval,
    );
    this.http.once("close", () => clearInterval(checking));
    checking.unref();
  }

  /** An upload is spared only until it has been answered, as when its key is refused. */
  dropSlowSenders(nowMs: number): void {
    for (const [socket, response] of this.sockets) {
      if (!response || response.req.complete) continue;
      if (!response.writableEnded && UPLOAD_PATH.test(response.req.url!)) continue;
      const sinceMs = this.firstSeenMs.get(response) ?? nowMs;
      this.firstSeenMs.set(response, sinceMs);
      if (nowMs - sinceMs < RECEIVING_MS) continue;
      if (!response.headersSent) socket.write("HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n\r\n");
      socket.destroy();
    }
  }

  /** Returns the port, which the system chooses when asked for 0. */
  async listen(host: string, port: number): Promise<number> {
    await once(this.http.listen({ host, port, backlog: BACKLOG }), "listening").catch(
      (error: NodeJS.ErrnoException) => {
        if (error.code === "EADDRINUSE") {
          throw new Error(`Port ${port} is in use. Stop the program that has it, or set PORT to another.`);
        }
        throw new Error(`Cannot listen on ${host}:${port} (${error.code}). Check SLUICE_HOST and PORT.`);
      },
    );
    return (this.http.address() as AddressInfo).port;
  }

  /**
   * Serves on while balancers notice that it is not ready. Each answer closes its connection, so that no
   * client sends on one just as it is cut. Those that stay idle all that time are closed afterwards.
   */
  async withdraw(graceMs: number, isHurried: () => boolean): Promise<void> {
    this.withdrawing = true;
    await waitFor(isHurried, graceMs);
    // Node takes a connection for idle as soon as its answer has ended, even if that is not sent yet.
    setInterval(() => this.isFlushed() && this.http.closeIdleConnections(), IDLE_CHECK_MS).unref();
  }

  /** Lets answers that are under way reach their clients, then hangs up. */
  async close(limitMs: number): Promise<void> {
    await waitFor(() => this.dashboardRequests === 0 && this.isFlushed(), limitMs);
    this.http.close();
    for (const socket of this.sockets.keys()) socket.destroy();
  }

  private isFlushed(): boolean {
    return [...this.sockets.keys()].every((socket) => socket.writableLength === 0);
  }

  private serveOther(request: IncomingMessage, response: ServerResponse): void {
    const path = pathOf(request.url!);
    if (!path)
      return answer(response, 400, { error: { code: "invalid_request", message: "The URL is malformed." } });
    if (path === "/healthz") return answer(response, 200, { alive: true });
    if (path === METRICS_PATH && this.metrics) return this.metrics(request, response);
    if (path === "/readyz") {
      const ready = this.ready?.() ?? false;
      return answer(response, ready ? 200 : 503, { ready });
    }
    if (WITHOUT_VERSION.test(path)) {
      const message = `This gateway serves /v1${path}. End the SDK's base URL with /v1.`;
      return answer(response, 404, { error: { code: "unknown_path", message } });
    }
    if (!this.ready) {
      return answer(response, 503, {
        error: { code: "unavailable", message: "Sluice is starting. Try again." },
      });
    }
    if (!this.dashboard || (isGatewayPath(path) && !this.callsGoThroughNext)) {
      const message = "This Sluice process does not play the role that serves this path.";
      return answer(response, 404, { error: { code: "not_found", message } });
    }
    this.dashboardRequests++;
    response.once("close", () => this.dashboardRequests--);
    this.dashboard(request, response).catch((error: unknown) => {
      log.error({ error }, "The dashboard failed to answer");
      response.destroy();
    });
  }
}
