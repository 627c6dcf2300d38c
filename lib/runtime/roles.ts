import { createServer } from "node:http";
import { startWorker } from "./worker";
import { settings } from "@/lib/core/settings";
import type { Lifetime } from "./lifetime";
import { PACKAGE_ROOT } from "./package-root";
import type { FrontServer } from "./server";

export function playWorker(lifetime: Lifetime): void {
  const worker = startWorker();
  lifetime.atEnd(() => worker.stop());
}

/** Returns the question whether calls can be served. */
export async function playGateway(lifetime: Lifetime, server: FrontServer): Promise<() => boolean> {
  const [{ Gateway }, { serveNode }, { stopGateway }] = await Promise.all([
    import("@/lib/gateway/gateway"),
    import("@/lib/gateway/mounts/node"),
    import("./hosted-gateway"),
  ]);
  const gateway = new Gateway();
  server.gateway = (request, response) => serveNode(gateway, request, response);
  lifetime.atEnd(() => stopGateway(gateway));
  return () => gateway.ready();
}

export async function playDashboard(server: FrontServer, port: number, dev: boolean): Promise<void> {
  const { default: next } = await import("next");
  if (dev) console.log("Starting Next, which compiles each page when it is first opened...");
  const hostname = settings().SLUICE_HOST;
  // Next takes over every request to its server that offers an upgrade, as Java's client does on each call.
  // Only hot reload needs that, so otherwise it gets a server that never listens.
  const httpServer = dev ? server.http : createServer();
  const app = next({ dev, dir: PACKAGE_ROOT, hostname, port, httpServer });
  await app.prepare();
  server.dashboard = app.getRequestHandler();
}
