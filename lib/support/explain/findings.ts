import type { Finding } from "@/lib/contracts/explain";
import { groupBy } from "@/lib/core/lists";
import { DAY_MS, HOUR_MS } from "@/lib/core/time";
import { withTenant, type Transaction } from "@/lib/stores/postgres";
import { roundDown, type Period } from "@/lib/usage/grains";
import { addUp, spendOf, type Sums } from "@/lib/usage/sums";
import { PROMPT } from "./causes";
import { cacheHitShareIn, totalOf, type Inquiry, type Use } from "./inquiry";
import { spanOf } from "./periods";
import { findRateChanges } from "./rate-changes";
import { findRetryStorms } from "./retry-storms";
import { hitsFallBelow, readHours, readUse, type Hour } from "./tallies";
import { count, percent } from "./words";

const MOST_OF_A_KIND = 3;
const QUIET_DAYS = 7;
/** So many calls' worth of hits must be missing, or it may be chance. */
const LEAST_MISSED_HITS = 7;
const LEAST_HIT_SHARE = 0.1;
/** A cache is cold at a quarter of its usual hits. The quick look for one allows a third, so that it misses none. */
const [COLD_PART, SUSPECT_PART] = [4, 3];
const FLOOD_TIMES_USUAL = 3;

const CACHING = ["calls", "errors", ...PROMPT] as const;
type CachingHour = Hour<Pick<Sums, (typeof CACHING)[number]>>;

/** Keys without calls in the period before, or in the week before this one. All are new to a new tenant. */
async function findNewKeys(tx: Transaction, inquiry: Inquiry): Promise<Finding[]> {
  const { tenantId, periods, keys, keyNames, words } = inquiry;
  const total = totalOf([...keys.values()]);
  const unseen = [...keys].filter(([, { before }]) => before.calls === 0n);
  if (unseen.length === 0) return [];
  const ids = unseen.map(([id]) => id);
  const toMs = roundDown(periods.now.fromMs, "quarter");
  const lately = await readUse(tx, tenantId, "key", ids, { fromMs: toMs - QUIET_DAYS * DAY_MS, toMs });
  if (total.before.calls === 0n && lately.size === 0) return [];
  const used = await readUse(tx, tenantId, "key", ids, periods.now);
  return unseen
    .filter(([id]) => !lately.has(id))
    .sort(([, a], [, b]) => Number(spendOf(b.now) - spendOf(a.now)))
    .slice(0, MOST_OF_A_KIND)
    .map(([key, { now }]) => {
      const fromMs = Math.max(periods.now.fromMs, used.get(key)!.fromMs);
      const share =
        now.charge > 0n ? `, ${percent(Number(now.charge) / Number(total.now.charge))} of the charge` : "";
      return {
        kind: "newKey",
        at: new Date(fromMs).toISOString(),
        text:
          `The key "${keyNames.get(key) ?? key}" made no calls in the earlier period or the week before this one. ` +
          `From about ${words.minute(fromMs)} it made ${count(now.calls, "call")} for ${words.money.brief(spendOf(now))}${share}. ` +
          "If that is unexpected, the key may have leaked and should be revoked.",
        calls: { ...spanOf(periods.now), key },
      };
    });
}

/** The run of hours that falls furthest short of half the usual hits. */
function coldestRun(hours: CachingHour[], usualShare: number): CachingHour[] {
  let best = { shortfall: 0, start: 0, end: 0 };
  let run = best;
  hours.forEach(({ sums }, index) => {
    const share = cacheHitShareIn(sums);
    const more = share === null ? 0 : Number(sums.calls) * (usualShare / 2 - share);
    const { shortfall, start } = run.shortfall > 0 ? run : { shortfall: 0, start: index };
    run = { shortfall: shortfall + more, start, end: index + 1 };
    if (run.shortfall > best.shortfall) best = run;
  });
  return hours.slice(best.start, best.end);
}

/** A flood of other calls, which never hit, lowers the share too. It leaves the hits as many, and counts for little. */
function isCold(run: CachingHour[], before: Use, { fromMs, toMs }: Period): boolean {
  const hourly = (total: bigint): number => (Number(total) * HOUR_MS) / (toMs - fromMs);
  const [usual, sums] = [cacheHitShareIn(before)!, addUp(run.map((hour) => hour.sums))];
  const most = Math.ceil(FLOOD_TIMES_USUAL * hourly(before.calls));
  const calls = run.reduce(
    (total, hour) => total + Math.min(most, Number(hour.sums.calls - hour.sums.errors)),
    0,
  );
  return (
    calls * usual >= LEAST_MISSED_HITS &&
    cacheHitShareIn(sums)! <= usual / COLD_PART &&
    Number(sums.cacheRead) <= (hourly(before.cacheRead) * run.length) / COLD_PART
  );
}

async function findColdCaches(
  tx: Transaction,
  { tenantId, periods, bases, words }: Inquiry,
): Promise<Finding[]> {
  const suspects = [
    ...groupBy(
      bases.filter(({ rating }) => rating),
      ({ model }) => model,
    ),
  ]
    .map(([model, tallies]) => {
      const { before, now } = totalOf(tallies);
      const usual = cacheHitShareIn(before) ?? 0;
      const missed = Number(now.calls) * (usual - (cacheHitShareIn(now) ?? usual));
      return { model, usual, missed, before };
    })
    .filter(({ usual, missed }) => usual >= LEAST_HIT_SHARE && missed >= LEAST_MISSED_HITS / 2)
    .sort((a, b) => Number(b.before.cacheSavings - a.before.cacheSavings))
    .slice(0, MOST_OF_A_KIND);
  const findings: Finding[] = [];
  for (const { model, usual, before } of suspects) {
    const slice = { tenantId, dimension: "model", value: model } as const;
    // In a busy model chance alone makes a suspect, and this is far quicker than reading its hours.
    if (!(await hitsFallBelow(tx, slice, periods.now, usual / SUSPECT_PART))) continue;
    const run = coldestRun(await readHours(tx, slice, periods, "now", CACHING), usual);
    if (!isCold(run, before, periods.before)) continue;
    const share = cacheHitShareIn(addUp(run.map(({ sums }) => sums)))!;
    const period = { fromMs: run[0]!.fromMs, toMs: run.at(-1)!.toMs };
    findings.push({
      kind: "coldCache",
      at: spanOf(period).from,
      text:
        `The cache served ${percent(share)} of the prompts to ${model} ${words.during(period)}, against ${percent(usual)} ` +
        "in the earlier period. A cache misses when the start of the prompt changes from call to call.",
      calls: { ...spanOf(period), model },
    });
  }
  return findings;
}

const MARKS = [
  [
    "estimated",
    { flag: "estimated" },
    "charged by an estimate, because the provider did not report all usage",
  ],
  ["overrun", { flag: "overrun" }, "charged more than had been held"],
  ["lost", { status: "lost" }, "lost when a gateway stopped, and not charged"],
] as const;

function findMarked({ bases, periods, words }: Inquiry): Finding[] {
  return MARKS.flatMap(([kind, filter, what]) => {
    const { now } = totalOf(bases.filter((basis) => basis[kind]));
    if (now.calls === 0n) return [];
    const amount = kind === "lost" ? "" : `: ${words.money.brief(spendOf(now))} in all`;
    const text = `${count(now.calls, "call")} ${now.calls === 1n ? "was" : "were"} ${what}${amount}.`;
    return { kind, at: null, text, calls: { ...spanOf(periods.now), ...filter } };
  });
}

export async function findingsOf(inquiry: Inquiry): Promise<Finding[]> {
  return [
    ...(await findRetryStorms(inquiry)),
    ...(await withTenant(inquiry.tenantId, async (tx) => [
      ...(await findNewKeys(tx, inquiry)),
      ...(await findColdCaches(tx, inquiry)),
    ])),
    ...(await findRateChanges(inquiry)),
    ...findMarked(inquiry),
  ];
}
