import { hostname } from "node:os";
import { listProcess, SIGN_OF_LIFE_MS, unlistProcess } from "@/lib/admission/processes";
import type { LivingProcess } from "@/lib/contracts/system";
import { newId } from "@/lib/core/ids";
import { VERSION } from "@/lib/core/version";
import { redis } from "@/lib/stores/redis";

/** The jobs of this process whose last run failed, and since when. */
export const failingJobs = new Map<string, Date>();

function describe(id: string, roles: string[]): LivingProcess {
  return {
    id,
    roles,
    host: hostname(),
    pid: process.pid,
    version: VERSION,
    startedAt: new Date(performance.timeOrigin).toISOString(),
    uptimeMs: Math.round(performance.now()),
    memoryBytes: process.memoryUsage.rss(),
    failingJobs: [...failingJobs].map(([name, since]) => ({ name, since: since.toISOString() })),
  };
}

/** Keeps this process on the system page, and returns what takes it off. A Redis that is away misses a sign, no more. */
export async function showPresence(roles: string[]): Promise<() => Promise<void>> {
  const id = newId("proc");
  const client = await redis();
  let latest: Promise<void> | undefined;
  const sign = (): unknown => (latest = listProcess(client, describe(id, roles)).catch(() => {}));
  const timer = setInterval(sign, SIGN_OF_LIFE_MS);
  client.on("ready", sign);
  await sign();
  return async () => {
    clearInterval(timer);
    client.off("ready", sign);
    await latest;
    await unlistProcess(client, id).catch(() => {});
  };
}
