import { availableParallelism } from "node:os";
import { issueSetupToken } from "@/lib/api/setup";
import { localUrl } from "@/lib/core/public-url";
import { readSettings, requiredSetting } from "@/lib/core/settings";
import { waitFor } from "@/lib/core/waiting";
import { createStarter } from "@/lib/publishing/starter";
import { closePostgres } from "@/lib/stores/postgres";
import { closeRedis } from "@/lib/stores/redis";
import { bannerText } from "./banner";
import { logConsole, printPlain } from "./console";
import { completeEnvironment } from "./environment";
import { joinInstallation } from "./installation";
import type { Lifetime } from "./lifetime";
import { migrate } from "./migrations";
import { startChildren } from "./processes/parent";
import { playRoles } from "./roles";
import { FrontServer } from "./server";

export interface StartOptions {
  roles: string[];
  /** Next reloads what changes, and serves calls too, through app/v1. */
  dev: boolean;
  /** Runs once the stores are ready, before any role starts. */
  prepare?: () => Promise<void>;
}

const PATIENCE_MS = 5000;

/** Next compiles app/v1 and makes its gateway on the first call. Without a key, a gateway that serves says 401. */
async function nextServesCalls(url: string): Promise<boolean> {
  const response = await fetch(`${url}/v1/models`, { headers: { authorization: "Bearer sk-sluice-probe" } });
  await response.arrayBuffer();
  return response.status !== 503;
}

/** Returns the address that it serves. */
export async function start(lifetime: Lifetime, { roles, dev, prepare }: StartOptions): Promise<string> {
  const given = readSettings();
  // A person at a terminal gets the steps of the start in plain words.
  if (!dev && !process.stdout.isTTY) logConsole();
  const server = new FrontServer(dev);
  const port = await server.listen(given.SLUICE_HOST, given.PORT);
  const url = localUrl(given.SLUICE_HOST, port);
  // Links name the port, which the system may have chosen.
  process.env.PORT = String(port);

  await completeEnvironment(lifetime, given);
  for (const name of await migrate(requiredSetting("DATABASE_URL")))
    console.log(`Applied migration ${name}.`);
  lifetime.atEnd(() => Promise.all([closePostgres(), closeRedis()]));
  await joinInstallation();
  await prepare?.();

  // Only stores that others share leave anyone to take over.
  const isBalanced = given.DATABASE_URL && given.REDIS_URL && roles.some((role) => role !== "worker");
  const graceMs = isBalanced ? given.SLUICE_GRACE_MS : 0;
  const gateways = given.SLUICE_PROCESSES === "auto" ? availableParallelism() : given.SLUICE_PROCESSES;
  const hasChildren = gateways > 1 && roles.includes("gateway") && !dev;
  const servesCalls = hasChildren
    ? await startChildren(lifetime, server, { roles, gateways, graceMs })
    : await playRoles(lifetime, server, { roles, port, dev });
  if (!dev) lifetime.failOnUncaughtErrors();

  let announced = false;
  // A parent answers only while no child does, and then as one that is starting.
  if (!hasChildren) server.ready = () => announced && !lifetime.ending && servesCalls();
  if (!roles.includes("worker") && !(await waitFor(servesCalls, PATIENCE_MS))) {
    console.log("Waiting for a process with the worker role to fill Redis...");
  }
  await waitFor(dev ? () => nextServesCalls(url) : servesCalls);
  if (lifetime.ending) return url;
  // Last, because the starter's key can be shown only by the start that makes it.
  const setupToken = roles.includes("dashboard") ? await issueSetupToken() : null;
  const starter = roles.includes("gateway") ? await createStarter() : null;
  if (!hasChildren) lifetime.atEnd(() => server.withdraw(graceMs, () => !lifetime.terminated));
  announced = true;
  if (!dev) logConsole();
  printPlain(
    bannerText({
      url,
      origin: given.SLUICE_PUBLIC_URL ?? url,
      roles,
      gateways: hasChildren ? gateways : 1,
      setupToken,
      starter,
    }),
  );
  return url;
}
