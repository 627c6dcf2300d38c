import { existsSync, readFileSync, rmSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { join } from "node:path";
import { waitFor } from "@/lib/core/waiting";
import { startManyTenants } from "../many-tenants";
import { stop, type Contender } from "../processes";
import { startInstantProvider } from "../provider";
import { measure, takeTurns, type Entrant, type Plan } from "../rounds";
import { startSluice } from "../sluice";
import { saveChart } from "../svg";
import { rounded } from "../targets";
import { longChatWorkload, workloadsOf } from "../workloads";
import { AREA_NAMES, sharesIn } from "./areas";
import { drawProfile, type Breakdown } from "./chart";

const TITLE = "Profile";
const PROBED = { NODE_OPTIONS: `--import ${new URL("profile/probe.js", import.meta.url).href}` };
const PATIENCE_MS = 30_000;

/** Sampling costs CPU, so the shares come from a round of their own, after those that give the total. */
async function breakDown(work: string, entrant: Entrant, plan: Plan, dataFolder: string): Promise<Breakdown> {
  const [figures] = await takeTurns([entrant], plan);
  const { process: sluice } = entrant.contender;
  const file = join(dataFolder, "profile.json");
  sluice.kill("SIGUSR2");
  await measure(entrant, 2 * plan.seconds);
  sluice.kill("SIGUSR2");
  await waitFor(() => existsSync(file), PATIENCE_MS);
  const shares = sharesIn(JSON.parse(readFileSync(file, "utf8")) as Profiler.Profile);
  rmSync(file);
  return { work, cpuUs: figures!.cpuUs, shares };
}

/** Where the CPU goes, for the kinds of work that miss their targets. */
export async function measureProfile(
  { only, chart }: { only: string; chart: boolean },
  plan: Plan,
  dataFolder: string,
): Promise<void> {
  if (!TITLE.includes(only)) return;
  console.log(`\n${TITLE}: µs of Sluice's CPU per call`);
  const provider = await startInstantProvider();
  const started: Contender[] = [];
  const breakdowns: Breakdown[] = [];
  try {
    const contender = await startSluice(provider.origin, dataFolder, PROBED);
    started.push(contender);
    const [small, , , lone] = workloadsOf("chat");
    const workloads = {
      "1 KB": small!,
      "One connection": lone!,
      "200 KB of short messages": longChatWorkload(),
    };
    for (const [work, workload] of Object.entries(workloads))
      breakdowns.push(await breakDown(work, { contender, workload }, plan, dataFolder));
    await stop(started.pop()!);

    const manyFolder = `${dataFolder}-many`;
    const many = await startManyTenants(provider.origin, manyFolder, true, PROBED);
    started.push(many.contender);
    breakdowns.push(await breakDown("10,000 tenants", many, plan, manyFolder));
  } finally {
    await Promise.all(started.map(stop));
    provider.close();
  }
  const rowOf = (area: number): object =>
    Object.fromEntries(breakdowns.map(({ work, cpuUs, shares }) => [work, rounded(cpuUs * shares[area]!)]));
  console.table(Object.fromEntries(AREA_NAMES.map((name, area) => [name, rowOf(area)])));
  if (chart) saveChart("profile", drawProfile(breakdowns));
}
