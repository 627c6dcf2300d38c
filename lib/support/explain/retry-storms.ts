import type { Finding } from "@/lib/contracts/explain";
import { firstCallIdAt } from "@/lib/core/ids";
import { reportsDb } from "@/lib/stores/postgres";
import { INPUT_TOKENS } from "@/lib/usage/rollup-sql";
import { addUp, spendOf } from "@/lib/usage/sums";
import type { Inquiry, Requests } from "./inquiry";
import { spanOf } from "./periods";
import type { Hour } from "./tallies";
import { count, listOf } from "./words";

const BURST = { leastRequests: 20, timesUsual: 3 };
const SAMPLE = { hours: 6, calls: 300 };
const MOST_STORMS = 3;

const refusalsIn = (sums: Requests): number => Number(sums.tenant429s + sums.capacity429s);
const requestsIn = (sums: Requests): number => Number(sums.calls) + refusalsIn(sums);
const mostlyFailed = ({ sums }: Hour<Requests>): boolean =>
  2 * (Number(sums.errors) + refusalsIn(sums)) >= requestsIn(sums);

/** Of some calls of an hour's busiest part, the largest group that look like one request. */
interface Sample {
  key: string;
  endUser: string | null;
  model: string;
  repeats: number;
  left: number;
  calls: number;
}

/** With `= ANY` and its column in the order, Postgres must use the tenant's index, which row-level security would undo. */
async function sampleOf(tenantId: string, { busiestMs, toMs }: Hour<Requests>): Promise<Sample | undefined> {
  const [sample] = await reportsDb().$queryRaw<Sample[]>`
    SELECT key_id AS key, end_user AS "endUser", model, count(*)::int AS repeats,
      (sum(count(*) FILTER (WHERE 'client_left' = ANY (flags))) OVER ())::int AS left, (sum(count(*)) OVER ())::int AS calls
    FROM (
      SELECT key_id, end_user, model, flags, coalesce(nullif(${INPUT_TOKENS}, 0), estimated_input_tokens) AS size
      FROM calls
      WHERE tenant_id = ANY (ARRAY[${tenantId}::text])
        AND id >= ${firstCallIdAt(busiestMs)}::uuid AND id < ${firstCallIdAt(toMs)}::uuid
      ORDER BY tenant_id, id LIMIT ${SAMPLE.calls}) AS sampled
    WHERE 'cache_hit' <> ALL (flags)
    GROUP BY key_id, end_user, model, size ORDER BY repeats DESC LIMIT 1`;
  return sample;
}

const isMostOf = (sample: Sample | undefined, name: "repeats" | "left"): sample is Sample =>
  sample !== undefined && sample[name] >= BURST.leastRequests / 2 && 2 * sample[name] >= sample.calls;

type StormHour = Hour<Requests> & { sample?: Sample };

function findingOf({ words, keyNames }: Inquiry, hours: StormHour[], usual: number): Finding {
  const period = { fromMs: hours[0]!.fromMs, toMs: hours.at(-1)!.toMs };
  const sums = addUp(hours.map((hour) => hour.sums));
  const loop = hours.map(({ sample }) => sample).find((sample) => isMostOf(sample, "repeats"));
  const signs = [
    10n * sums.errors > sums.calls && `${count(sums.errors, "call")} failed`,
    refusalsIn(sums) > 0 && `${count(refusalsIn(sums), "request")} got a 429`,
    hours.some(({ sample }) => isMostOf(sample, "left")) &&
      "the client left most calls before their answer ended",
  ].filter((sign) => sign !== false);
  const sentences = [
    `There were ${count(requestsIn(sums), "request")} ${words.during(period)}, where an hour usually has ${usual.toLocaleString("en-US")}.`,
    signs.length > 0 && `In that time ${listOf(signs)}.`,
    loop &&
      `At the peak most calls look like one request sent over and over: to ${loop.model}, with a prompt of the same size, ` +
        `from the key "${keyNames.get(loop.key) ?? loop.key}"${loop.endUser ? ` and the end user ${loop.endUser}` : ""}.`,
    `The calls of that time came to ${words.money.brief(spendOf(sums))}.`,
  ];
  const span = spanOf(period);
  return {
    kind: "retryStorm",
    at: span.from,
    text: sentences.filter(Boolean).join(" "),
    calls: { ...span, ...(loop && { key: loop.key, endUser: loop.endUser ?? undefined }) },
  };
}

/** Hours with far more requests than usual, most of which failed, were abandoned or repeat one request. */
export async function findRetryStorms(inquiry: Inquiry): Promise<Finding[]> {
  const { before, now } = inquiry.hours;
  const counts = [...before, ...now].map(({ sums }) => requestsIn(sums)).sort((a, b) => a - b);
  const usual = counts[(counts.length - 1) >> 1]!;
  const bursts = now.filter(
    ({ sums }) => requestsIn(sums) >= Math.max(BURST.leastRequests, BURST.timesUsual * usual),
  );
  const busiest = bursts.toSorted((a, b) => Number(b.sums.calls - a.sums.calls)).slice(0, SAMPLE.hours);
  const storms: StormHour[][] = [];
  for (const hour of bursts) {
    const sample = busiest.includes(hour) ? await sampleOf(inquiry.tenantId, hour) : undefined;
    if (!mostlyFailed(hour) && !isMostOf(sample, "repeats") && !isMostOf(sample, "left")) continue;
    if (storms.at(-1)?.at(-1)!.toMs !== hour.fromMs) storms.push([]);
    storms.at(-1)!.push({ ...hour, sample });
  }
  const sizeOf = (hours: Hour<Requests>[]): number => requestsIn(addUp(hours.map(({ sums }) => sums)));
  return storms
    .sort((a, b) => sizeOf(b) - sizeOf(a))
    .slice(0, MOST_STORMS)
    .map((hours) => findingOf(inquiry, hours, usual));
}
