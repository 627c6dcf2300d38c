import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { measureImport } from "./import/import";
import { measureManyTenants } from "./many-tenants";
import { measureNextMount } from "./next-mount";
import { measureFairness } from "./noisy/fairness";
import { measureOverload } from "./overload/overload";
import { measureSoak } from "./overload/soak";
import { measureSeeded } from "./pages/sections";
import { leaveMeasuredCore } from "./processes";
import { measureProfile } from "./profile/profile";
import { measureReconciling } from "./reconcile/reconcile";
import { measureRestart } from "./restart";
import type { Plan } from "./rounds";
import { measureSpeed } from "./speed";
import { saveChart } from "./svg";
import { drawTargets } from "./target-chart";
import { verdictsOf, type Verdict } from "./targets";

const { values: options } = parseArgs({
  options: {
    seconds: { type: "string", default: "4" },
    rounds: { type: "string", default: "3" },
    only: { type: "string", multiple: true, default: [""] },
    chart: { type: "boolean", default: false },
    calls: { type: "string", default: "10000000" },
    samples: { type: "string", default: "20" },
    minutes: { type: "string", default: "20" },
    keep: { type: "string" },
    against: { type: "string" },
    match: { type: "string", default: "" },
  },
});
const plan: Plan = {
  seconds: Math.min(60, Number(options.seconds)),
  rounds: Math.min(20, Number(options.rounds)),
};

/** The targets of the gateway's speed. */
const charted: Verdict[] = [];

async function measureGateway(only: string, folder: string): Promise<void> {
  await measureSpeed(only, plan, join(folder, "speed"));
  await measureNextMount(only, plan, join(folder, "next"));
  await measureRestart(only, plan, join(folder, "restart"));
  await measureManyTenants(only, plan, join(folder, "tenants"));
}

/** Runs the sections whose titles include `only`. */
async function measureAll(only: string, folder: string): Promise<void> {
  charted.push(...(await verdictsOf(() => measureGateway(only, folder))));
  await measureProfile({ ...options, only }, plan, join(folder, "profile"));
  await measureFairness({ ...options, only }, join(folder, "fairness"));
  await measureImport(only, join(folder, "import"));
  await measureReconciling(only, join(folder, "reconcile"));
  await measureOverload(only, join(folder, "overload"));
  await measureSoak(only, Number(options.minutes), join(folder, "soak"));
  await measureSeeded({ ...options, only }, plan, options.keep ?? join(folder, "seeded"));
}

leaveMeasuredCore();
console.log(`${cpus().length} x ${cpus()[0]?.model}, Node ${process.versions.node}.`);
for (const only of options.only) {
  const folder = mkdtempSync(join(tmpdir(), "sluice-bench-"));
  // Under root, Postgres runs as another user, who must be able to pass through.
  chmodSync(folder, 0o711);
  await measureAll(only, folder).finally(() => rmSync(folder, { recursive: true }));
}
if (options.chart && charted.length > 0) saveChart("targets", drawTargets(charted));
