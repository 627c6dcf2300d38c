import { createServer } from "node:http";
import { settings } from "@/lib/core/settings";
import { keepHeapSmall } from "./heap";
import type { Lifetime } from "./lifetime";
import { metricsHandler } from "./metrics/endpoint";
import { PACKAGE_ROOT } from "./package-root";
import { showPresence } from "./presence";
import type { Peer } from "./processes/messages";
import { restingBetween } from "./request-contexts";
import type { Dashboard, FrontServer } from "./server";
import { startTracing } from "./tracing/tracing";
import { startWorker } from "./worker";

const LAST_ANSWERS_MS = 5000;

function playWorker(lifetime: Lifetime): void {
  const worker = startWorker();
  lifetime.atEnd(() => worker.stop());
}

async function playGateway(lifetime: Lifetime, server: FrontServer): Promise<() => boolean> {
  const [{ Gateway }, { serveNode }, { stopGateway }, { batchDoors }] = await Promise.all([
    import("@/lib/gateway/gateway"),
    import("@/lib/gateway/mounts/node"),
    import("./hosted-gateway"),
    import("@/lib/batches/doors/doors"),
  ]);
  const trace = await startTracing(lifetime);
  const gateway = new Gateway(batchDoors);
  gateway.trace = trace;
  server.gateway = (request, response) => serveNode(gateway, request, response);
  lifetime.atEnd(() => stopGateway(gateway));
  return () => gateway.ready();
}

async function playDashboard(server: FrontServer, port: number, dev: boolean): Promise<void> {
  const { default: next } = await import("next");
  if (dev) console.log("Starting Next, which compiles each page when it is first opened...");
  const hostname = settings().SLUICE_HOST;
  // Next takes over every request to its server that offers an upgrade, as Java's client does on each call.
  // Only hot reload needs that, so otherwise it gets a server that never listens.
  const httpServer = dev ? server.http : createServer();
  const app = next({ dev, dir: PACKAGE_ROOT, hostname, port, httpServer });
  await app.prepare();
  const handle: Dashboard = app.getRequestHandler();
  server.dashboard = dev ? handle : restingBetween(handle);
}

/** Plays the roles in this process. Returns the question whether calls can be served. */
export async function playRoles(
  lifetime: Lifetime,
  server: FrontServer,
  { roles, port, dev, peers }: { roles: string[]; port: number; dev: boolean; peers?: () => Peer[] },
): Promise<() => boolean> {
  server.metrics = await metricsHandler(roles, peers);
  lifetime.atEnd(await showPresence(roles));
  if (!roles.includes("gateway")) keepHeapSmall();
  if (roles.includes("worker")) playWorker(lifetime);
  lifetime.atEnd(() => server.close(dev ? settings().SLUICE_DRAIN_MS : LAST_ANSWERS_MS));
  if (dev) lifetime.atEnd(async () => (await import("./hosted-gateway")).stopHostedGateway());
  const servesCalls = roles.includes("gateway") && !dev ? await playGateway(lifetime, server) : () => true;
  if (roles.includes("dashboard")) await playDashboard(server, port, dev);
  return servesCalls;
}
