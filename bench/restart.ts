import { spawn } from "node:child_process";
import { SECOND_MS } from "@/lib/core/time";
import { waitFor } from "@/lib/core/waiting";
import { PACKAGE_ROOT } from "@/lib/runtime/package-root";
import { withPostgres } from "@/lib/runtime/stores/postgres-client";
import { median } from "./load";
import { signIn } from "./people";
import { stop, onAllCores } from "./processes";
import { startInstantProvider } from "./provider";
import type { Plan } from "./rounds";
import { startWithCatalog } from "./sluice";
import { printTarget, rounded } from "./targets";
import { workloadsOf } from "./workloads";

const TITLE = "Restart: a second npm start";
const GOAL_SECONDS = 5;
const PATIENCE_MS = 120_000;

type Probe = () => Promise<Response>;

/** The first start, which leaves a tenant to call and an admin who is signed in. */
async function setUp(
  providerOrigin: string,
  dataFolder: string,
): Promise<{ origin: string; probes: Probe[] }> {
  const sluice = await startWithCatalog(providerOrigin, dataFolder);
  const { origin } = sluice.first;
  try {
    const key = await sluice.addTenant("bench", "bench");
    const cookie = await withPostgres(sluice.stores().DATABASE_URL!, (pg) => signIn(origin, pg));
    const { path, body } = workloadsOf("chat")[0]!;
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
    const probes = [
      () => fetch(origin + path, { method: "POST", headers, body: body.toString() }),
      () => fetch(`${origin}/overview`, { headers: { cookie }, redirect: "manual" }),
    ];
    return { origin, probes };
  } finally {
    await stop(sluice.first);
  }
}

async function succeeds(probe: Probe): Promise<boolean> {
  try {
    const response = await probe();
    await response.arrayBuffer();
    return response.status === 200;
  } catch {
    return false;
  }
}

/** Seconds from typing the command until each probe is answered. */
async function timeStart(origin: string, dataFolder: string, probes: Probe[]): Promise<number[]> {
  const { hostname, port } = new URL(origin);
  const settings = {
    SLUICE_DATA_DIR: dataFolder,
    SLUICE_HOST: hostname,
    PORT: port,
    DATABASE_URL: "",
    REDIS_URL: "",
  };
  const startMs = performance.now();
  const npm = spawn("npm", ["start"], {
    cwd: PACKAGE_ROOT,
    env: { ...process.env, ...settings },
    stdio: "ignore",
  });
  async function secondsUntil(probe: Probe): Promise<number> {
    if (!(await waitFor(() => succeeds(probe), PATIENCE_MS))) throw new Error("npm start did not serve");
    return (performance.now() - startMs) / SECOND_MS;
  }
  return Promise.all(probes.map(secondsUntil)).finally(() => stop({ process: npm }));
}

export async function measureRestart(only: string, { rounds }: Plan, dataFolder: string): Promise<void> {
  if (!TITLE.includes(only)) return;
  console.log(`\n${TITLE}`);
  const provider = await startInstantProvider();
  await onAllCores(async () => {
    const { origin, probes } = await setUp(provider.origin, dataFolder);
    const starts: number[][] = [];
    while (starts.length < rounds) starts.push(await timeStart(origin, dataFolder, probes));
    console.table(
      starts.map(([call, page]) => ({ "a call, s": rounded(call!, 2), "a page, s": rounded(page!, 2) })),
    );
    printTarget("Seconds until a second start serves", median(starts.map((each) => Math.max(...each))), {
      atMost: GOAL_SECONDS,
    });
  }).finally(provider.close);
}
