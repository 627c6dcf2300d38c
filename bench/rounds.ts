import { median, runLoad } from "./load";
import { cpuMicroseconds, familyCpuMicroseconds, type Contender } from "./processes";
import type { Workload } from "./workloads";

export interface Plan {
  rounds: number;
  seconds: number;
}

export interface Entrant {
  contender: Contender;
  workload: Workload;
}

export interface Figures {
  perSecond: number;
  cpuUs: number;
  /** Per call too, and NaN without stores. */
  redisUs: number;
  postgresUs: number;
  medianMs: number;
  failures: number;
}

function storesCpu({ stores }: Contender): [redisUs: number, postgresUs: number] {
  return stores ? [familyCpuMicroseconds(stores.redis), familyCpuMicroseconds(stores.postgres)] : [NaN, NaN];
}

export async function measure({ contender, workload }: Entrant, seconds: number): Promise<Figures> {
  const [redisBefore, postgresBefore] = storesCpu(contender);
  const [cpuBefore, start] = [cpuMicroseconds(contender), performance.now()];
  const load = await runLoad(contender, workload, seconds);
  await contender.finishRound?.(load);
  const { calls, medianMs, failures } = load;
  const perSecond = (calls * 1000) / (performance.now() - start);
  const cpuUs = (cpuMicroseconds(contender) - cpuBefore) / calls;
  const [redisAfter, postgresAfter] = storesCpu(contender);
  const [redisUs, postgresUs] = [
    (redisAfter - redisBefore) / calls,
    (postgresAfter - postgresBefore) / calls,
  ];
  return { perSecond, cpuUs, redisUs, postgresUs, medianMs, failures };
}

/** Medians over the rounds. The entrants take turns, so that a busy moment on the machine hurts them alike. */
export async function takeTurns(entrants: Entrant[], plan: Plan): Promise<(Entrant & Figures)[]> {
  for (const entrant of entrants) await measure(entrant, plan.seconds);
  const measured = entrants.map((entrant) => ({ entrant, rounds: [] as Figures[] }));
  for (let round = 0; round < plan.rounds; round++) {
    for (const { entrant, rounds } of measured) rounds.push(await measure(entrant, plan.seconds));
  }
  return measured.map(({ entrant, rounds }) => {
    const middle = (figure: keyof Figures): number => median(rounds.map((each) => each[figure]));
    const failures = rounds.reduce((sum, each) => sum + each.failures, 0);
    return {
      ...entrant,
      perSecond: middle("perSecond"),
      cpuUs: middle("cpuUs"),
      redisUs: middle("redisUs"),
      postgresUs: middle("postgresUs"),
      medianMs: middle("medianMs"),
      failures,
    };
  });
}
