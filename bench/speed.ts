import { compare, cpuColumns } from "./compare";
import { runLoad } from "./load";
import { startBareRelay, startPortkey } from "./peers";
import { stop, type Contender } from "./processes";
import { startInstantProvider } from "./provider";
import { takeTurns, type Plan } from "./rounds";
import { startSluice, type Sluice } from "./sluice";
import { printTarget, rounded } from "./targets";
import {
  agentWorkload,
  ENDPOINTS,
  escapedWorkload,
  longChatWorkload,
  pictureWorkload,
  translatedWorkload,
  workloadsOf,
  type Workload,
} from "./workloads";

/** What the sections share. */
interface Field {
  sluice: Sluice;
  portkey: Contender;
  relay: Contender;
  providerOrigin: string;
  plan: Plan;
}

type Section = [title: string, measure: (field: Field) => Promise<void>];

function ratesSection(workload: Workload, atLeast: number, peersOf: (field: Field) => Contender[]): Section {
  async function measure(field: Field): Promise<void> {
    const [ours, portkey] = await compare([field.sluice, ...peersOf(field)], workload, field.plan);
    printTarget(`${workload.name}, x Portkey`, ours!.perSecond / portkey!.perSecond, { atLeast });
  }
  return [`Gateways: ${workload.name}, ${workload.connections} at a time`, measure];
}

async function compareLatency(field: Field, workload: Workload): Promise<void> {
  const { sluice, portkey, relay, providerOrigin, plan } = field;
  const [ours, theirs] = await compare([sluice, portkey, relay], workload, plan);
  const direct = await runLoad({ origin: providerOrigin, headers: {} }, workload, plan.seconds);
  const [oursMs, theirsMs] = [ours!.medianMs - direct.medianMs, theirs!.medianMs - direct.medianMs];
  console.log(
    `A direct call takes ${rounded(direct.medianMs, 3)} ms. Sluice adds ${rounded(oursMs, 3)}, and Portkey ${rounded(theirsMs, 3)}.`,
  );
  printTarget("One connection, added latency, x Portkey's", oursMs / theirsMs, { atMost: 1 / 3 });
}

function streamsSection(workload: Workload): Section {
  async function measure({ sluice, relay, plan }: Field): Promise<void> {
    const [ours, bare] = await compare([sluice, relay], workload, plan);
    printTarget(`${workload.endpoint} streams, x the bare relay's CPU`, ours!.cpuUs / bare!.cpuUs, {
      atMost: 2.5,
    });
  }
  return [`Gateways: ${workload.name}, ${workload.endpoint}`, measure];
}

/** Sluice against itself, with each workload's CPU as a multiple of the first's. */
async function compareWorkloads(sluice: Contender, named: [string, Workload][], plan: Plan): Promise<void> {
  const results = await takeTurns(
    named.map(([, workload]) => ({ contender: sluice, workload })),
    plan,
  );
  const rows = results.map(({ perSecond, cpuUs }, index) => [
    named[index]![0],
    {
      "calls/s": rounded(perSecond),
      ...cpuColumns(results[index]!),
      [`x ${named[0]![0]}'s CPU`]: rounded(cpuUs / results[0]!.cpuUs, 2),
    },
  ]);
  console.table(Object.fromEntries(rows));
}

const inEachProtocol = ({ name }: Workload): Workload[] =>
  ENDPOINTS.flatMap(workloadsOf).filter((workload) => workload.name === name);

function protocolsSection(workload: Workload): Section {
  const named = inEachProtocol(workload).map((each): [string, Workload] => [each.endpoint, each]);
  return [`Protocols: ${workload.name}`, ({ sluice, plan }) => compareWorkloads(sluice, named, plan)];
}

function compareCredentials(sluice: Sluice, workload: Workload, plan: Plan): Promise<void> {
  const token = sluice.signToken();
  const named: [string, Workload][] = [
    ["a key", workload],
    ["one token", { ...workload, credential: () => token }],
    ["a fresh token each call", { ...workload, credential: sluice.signToken }],
  ];
  return compareWorkloads(sluice, named, plan);
}

function sections(): Section[] {
  const [small, large, streams, lone] = workloadsOf("chat") as [Workload, Workload, Workload, Workload];
  const peers = ({ portkey, relay }: Field): Contender[] => [portkey, relay];
  const translating = ({ portkey }: Field): Contender[] => [
    { ...portkey, headers: { ...portkey.headers, "x-portkey-provider": "anthropic" } },
  ];
  return [
    ratesSection(small, 10, peers),
    ...[large, agentWorkload(), escapedWorkload(), longChatWorkload(), pictureWorkload()].map((workload) =>
      ratesSection(workload, 5, peers),
    ),
    ratesSection(translatedWorkload(), 3, translating),
    [`Gateways: ${lone.name}`, (field) => compareLatency(field, lone)],
    ...inEachProtocol(streams).map(streamsSection),
    ...[small, large].map(protocolsSection),
    ["Credentials: keys and tokens", ({ sluice, plan }) => compareCredentials(sluice, small, plan)],
  ];
}

/** Runs the sections whose titles include `only`. */
export async function measureSpeed(only: string, plan: Plan, dataFolder: string): Promise<void> {
  const chosen = sections().filter(([title]) => title.includes(only));
  if (chosen.length === 0) return;

  console.log(
    `Each figure is the median of ${plan.rounds} rounds of ${plan.seconds} s, after one to warm up.`,
  );
  const provider = await startInstantProvider();
  const contenders: Contender[] = [];
  try {
    const sluice = await startSluice(provider.origin, dataFolder);
    contenders.push(sluice);
    const portkey = await startPortkey(provider.origin);
    contenders.push(portkey);
    const relay = await startBareRelay(provider.origin);
    contenders.push(relay);
    for (const [title, measure] of chosen) {
      console.log(`\n${title}`);
      await measure({ sluice, portkey, relay, providerOrigin: provider.origin, plan });
    }
    console.log(
      `\nAll ${await sluice.checkBooked()} calls that Sluice answered are booked and charged, and the books are ok.`,
    );
  } finally {
    await Promise.all(contenders.map(stop));
    provider.close();
  }
}
