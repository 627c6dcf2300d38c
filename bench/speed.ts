import { startBareRelay, startPortkey } from "./peers";
import { peakMegabytes, stop, type Contender } from "./processes";
import { startInstantProvider } from "./provider";
import { takeTurns, type Plan } from "./rounds";
import { startSluice, type Sluice } from "./sluice";
import { ENDPOINTS, workloadsOf, type Workload } from "./workloads";

const rounded = (value: number, decimals = 0): number => Number(value.toFixed(decimals));
const gatewaysTitle = ({ name, connections }: Workload): string =>
  `Gateways: ${name}, ${connections} at a time`;
const CREDENTIALS_TITLE = "Credentials: keys and tokens";
const protocolsTitle = (name: string): string => `Protocols: ${name}`;

async function compareGateways(contenders: Contender[], workload: Workload, plan: Plan): Promise<void> {
  console.log(`\n${gatewaysTitle(workload)}`);
  const results = await takeTurns(
    contenders.map((contender) => ({ contender, workload })),
    plan,
  );
  const portkey = results.find(({ contender }) => contender.name === "Portkey")!;
  const rows: Record<string, object> = {};
  for (const { contender, perSecond, cpuUs, medianMs, failures } of results) {
    if (perSecond === 0) {
      console.log(`${contender.name} failed every call.`);
      continue;
    }
    rows[contender.name] = {
      "calls/s": rounded(perSecond),
      ...(portkey.perSecond > 0 && { "x Portkey": rounded(perSecond / portkey.perSecond, 1) }),
      "CPU per call, µs": rounded(cpuUs),
      "median, ms": rounded(medianMs, 2),
      failures,
      "peak MB so far": rounded(peakMegabytes(contender)),
    };
  }
  console.table(rows);
}

/** Sluice against itself, with each workload's CPU as a multiple of the first's. */
async function compareWorkloads(
  sluice: Contender,
  title: string,
  named: [string, Workload][],
  plan: Plan,
): Promise<void> {
  console.log(`\n${title}`);
  const results = await takeTurns(
    named.map(([, workload]) => ({ contender: sluice, workload })),
    plan,
  );
  const rows = results.map(({ perSecond, cpuUs }, index) => [
    named[index]![0],
    {
      "calls/s": rounded(perSecond),
      "CPU per call, µs": rounded(cpuUs),
      [`x ${named[0]![0]}'s CPU`]: rounded(cpuUs / results[0]!.cpuUs, 2),
    },
  ]);
  console.table(Object.fromEntries(rows));
}

function compareProtocols(sluice: Contender, name: string, plan: Plan): Promise<void> {
  const workloads = ENDPOINTS.flatMap(workloadsOf).filter((workload) => workload.name === name);
  return compareWorkloads(
    sluice,
    protocolsTitle(name),
    workloads.map((each) => [each.endpoint, each]),
    plan,
  );
}

function compareCredentials(sluice: Sluice, workload: Workload, plan: Plan): Promise<void> {
  const token = sluice.signToken();
  const named: [string, Workload][] = [
    ["a key", workload],
    ["one token", { ...workload, credential: () => token }],
    ["a fresh token each call", { ...workload, credential: sluice.signToken }],
  ];
  return compareWorkloads(sluice, CREDENTIALS_TITLE, named, plan);
}

/** Runs the sections whose titles include `only`, and starts only what they need. */
export async function measureSpeed(only: string, plan: Plan, dataFolder: string): Promise<void> {
  const workloads = workloadsOf("chat");
  const byGateway = workloads.filter((workload) => gatewaysTitle(workload).includes(only));
  const byProtocol = workloads.filter(
    ({ name, connections }) => connections > 1 && protocolsTitle(name).includes(only),
  );
  const byCredential = CREDENTIALS_TITLE.includes(only);
  if (byGateway.length + byProtocol.length === 0 && !byCredential) return;

  console.log(
    `Each figure is the median of ${plan.rounds} rounds of ${plan.seconds} s, after one to warm up.`,
  );
  const provider = await startInstantProvider();
  const contenders: Contender[] = [];
  try {
    const sluice = await startSluice(provider.origin, dataFolder);
    contenders.push(sluice);
    if (byGateway.length > 0) {
      contenders.push(await startPortkey(provider.origin));
      contenders.push(await startBareRelay(provider.origin));
    }
    for (const workload of byGateway) await compareGateways(contenders, workload, plan);
    for (const { name } of byProtocol) await compareProtocols(sluice, name, plan);
    if (byCredential) await compareCredentials(sluice, workloads[0]!, plan);
    console.log(
      `\nAll ${await sluice.checkBooked()} calls that Sluice answered are booked and charged, and the books are ok.`,
    );
  } finally {
    await Promise.all(contenders.map(stop));
    provider.close();
  }
}
