import { compare } from "./compare";
import { Installation, type SluiceProcess } from "./installation";
import { startNextRelay } from "./peers";
import { leaveMeasuredCore, stop } from "./processes";
import { startInstantProvider } from "./provider";
import type { Plan } from "./rounds";
import { addCatalog, contenderOf } from "./sluice";
import { printTarget } from "./targets";
import { workloadsOf } from "./workloads";

const TITLE = "Next route mount";

export async function measureNextMount(only: string, plan: Plan, dataFolder: string): Promise<void> {
  if (!TITLE.includes(only)) return;
  console.log(`\n${TITLE}`);
  const provider = await startInstantProvider();
  const started: SluiceProcess[] = [];
  try {
    const relay = await startNextRelay(provider.origin);
    started.push(relay);
    // Its dashboard only sets up, and is idle in the rounds.
    const sluice = await Installation.start(dataFolder, ["--roles", "dashboard,worker"]);
    started.push(sluice.first);
    leaveMeasuredCore(sluice.first.process.pid);
    await addCatalog(sluice, provider.origin, "bench");
    const next = await sluice.addNextMount();
    started.push(next);
    const mount = await contenderOf(sluice, next, "bench", "bench");

    const [ours, theirs] = await compare([mount, relay], workloadsOf("chat")[0]!, plan);
    printTarget("The Next mount's CPU, x a relaying route's", ours!.cpuUs / theirs!.cpuUs, {
      atMost: 1.3,
    });
    console.log(`All ${await mount.checkBooked()} calls are booked and charged, and the books are ok.`);
  } finally {
    for (const each of started.toReversed()) await stop(each);
    provider.close();
  }
}
