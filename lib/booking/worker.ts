import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { publishDocuments, unpublish } from "@/lib/admission/documents";
import { acknowledge, readJournal, takeBookingTurn } from "@/lib/admission/journal";
import { pulse, pulseIntervalMs, reap, reopen } from "@/lib/admission/leases";
import { Dispatcher } from "@/lib/alerts/deliveries/dispatcher";
import { pruneAlerts } from "@/lib/alerts/prune";
import { Watch } from "@/lib/alerts/rules/watch";
import { judgeBillsAgain } from "@/lib/billing/bills/alerts";
import { pullDueBills } from "@/lib/billing/bills/sources";
import { advanceCorrections } from "@/lib/billing/corrections/job";
import { postExpiries } from "@/lib/billing/expiries";
import { renewDue } from "@/lib/billing/renewals";
import { closeAndRest } from "@/lib/billing/statements/close";
import { pollEvents } from "@/lib/billing/top-ups/events";
import { tendTopUps } from "@/lib/billing/top-ups/jobs";
import { CALIBRATION_DOCUMENT, type CalibrationDocument } from "@/lib/contracts/documents";
import { messageOf } from "@/lib/core/errors";
import { newId } from "@/lib/core/ids";
import { log } from "@/lib/core/log";
import { settings } from "@/lib/core/settings";
import { Upstreams } from "@/lib/gateway/upstreams";
import { ledgerHas } from "@/lib/ledger/accounts";
import { publishEverything, publishPending } from "@/lib/publishing/publish";
import { db } from "@/lib/stores/postgres";
import { redis } from "@/lib/stores/redis";
import { readCalibrations } from "@/lib/usage/drift";
import { foldAndRest, pruneMinutes } from "@/lib/usage/fold";
import { pruneProviderRollups } from "@/lib/usage/provider-rollups";
import { pruneSamples } from "@/lib/usage/refusal-samples";
import { recordRefusals } from "@/lib/usage/refusals";
import { pruneSpends } from "@/lib/usage/spends";
import { pollBackgroundCalls, syncDurableHolds } from "./background";
import { bookCalls } from "./book";
import { proveAndRest } from "./books/prove";
import { rebuildDayBuckets } from "./day-buckets";

const BOOKING_INTERVAL_MS = 100;
const SWEEP_INTERVAL_MS = 1000;
const POLL_INTERVAL_MS = 250;
const FOLDING_INTERVAL_MS = 2000;
const CALIBRATION_INTERVAL_MS = 5000;
const PROVING_INTERVAL_MS = 10_000;
const ALERTING_INTERVAL_MS = 2000;
const PRUNING_INTERVAL_MS = 60_000;
const PULLING_INTERVAL_MS = 2000;
const JUDGING_BILLS_INTERVAL_MS = 60_000;
const LAST_BOOKING_MS = 5000;

/** Books the oldest page of the journal, and says whether more is waiting. */
export async function bookJournal(client: Redis): Promise<boolean> {
  const page = await readJournal(client);
  if (page.ids.length === 0) return false;
  const balances = await bookCalls(page.calls);
  await recordRefusals(page.refusals);
  const later = await acknowledge(client, page, balances);
  if (later.length > 0 && !(await ledgerHas(db(), later))) {
    log.error(
      "Postgres lacks entries that Redis has seen, as after a restore. Redis is being refilled from it",
    );
    await unpublish(client);
  }
  return page.full;
}

/** Publishes everything anew when Redis has begun a new epoch. */
export async function restoreRedis(client: Redis): Promise<void> {
  const { epoch, published } = await pulse(client, settings().SLUICE_LEASE_MS);
  if (published) return;
  await publishEverything();
  await syncDurableHolds(client);
  await reopen(client, epoch, await rebuildDayBuckets());
}

async function reapDeadGateways(client: Redis): Promise<void> {
  const calls = await reap(client, settings().SLUICE_LEASE_MS);
  if (calls > 0) log.warn({ calls }, "A gateway died with calls running; they are booked as lost");
}

async function calibrate(client: Redis): Promise<void> {
  const document: CalibrationDocument = { version: Date.now(), models: await readCalibrations(db()) };
  await publishDocuments(client, [{ name: CALIBRATION_DOCUMENT, document }], []);
}

/** Runs `job` until `signal` aborts, without a pause when it returns true. A failure that repeats is logged once. */
async function repeat(
  name: string,
  intervalMs: number,
  signal: AbortSignal,
  job: (client: Redis) => Promise<boolean | void>,
): Promise<void> {
  let failing: string | undefined;
  while (!signal.aborted) {
    try {
      const more = await job(await redis());
      if (failing) log.info(`${name} works again`);
      failing = undefined;
      if (more) continue;
    } catch (error) {
      const cause = messageOf(error).trim();
      if (cause !== failing) log.warn({ cause }, `${name} failed, and will be tried until it works`);
      failing = cause;
    }
    await sleep(intervalMs, undefined, { signal }).catch(() => {});
  }
}

export interface Worker {
  stop(): Promise<void>;
}

/** Any number of workers may run: every job is safe to do twice. */
export function startWorker(): Worker {
  const workerId = newId("worker");
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const pulseMs = pulseIntervalMs(settings().SLUICE_LEASE_MS);
  const upstreams = new Upstreams();
  const watch = new Watch();
  const dispatcher = new Dispatcher();
  const jobs = [
    repeat("Booking", BOOKING_INTERVAL_MS, signal, async (client) => {
      return (await takeBookingTurn(client, workerId)) && bookJournal(client);
    }),
    repeat("Restoring Redis", pulseMs, signal, restoreRedis),
    repeat("Reaping", pulseMs, signal, reapDeadGateways),
    repeat("Publishing", SWEEP_INTERVAL_MS, signal, publishPending),
    repeat("Polling background calls", POLL_INTERVAL_MS, signal, (client) =>
      pollBackgroundCalls(client, upstreams),
    ),
    repeat("Holding background calls", SWEEP_INTERVAL_MS, signal, syncDurableHolds),
    repeat("Renewing grants", SWEEP_INTERVAL_MS, signal, () => renewDue(Date.now())),
    repeat("Expiring grants", SWEEP_INTERVAL_MS, signal, postExpiries),
    repeat("Tending top-ups", SWEEP_INTERVAL_MS, signal, tendTopUps),
    repeat("Polling Stripe", SWEEP_INTERVAL_MS, signal, pollEvents),
    repeat("Pruning refusals", PRUNING_INTERVAL_MS, signal, pruneSamples),
    repeat("Pruning spends", PRUNING_INTERVAL_MS, signal, pruneSpends),
    repeat("Proving the books", PROVING_INTERVAL_MS, signal, async (client) => {
      // A Redis that is being restored is no fault of the books.
      return (await pulse(client, settings().SLUICE_LEASE_MS)).open && proveAndRest(signal);
    }),
    repeat("Alerting", ALERTING_INTERVAL_MS, signal, () => watch.prompt()),
    repeat("Checking alert rules", ALERTING_INTERVAL_MS, signal, () => watch.sweepDue(signal)),
    repeat("Delivering alerts", SWEEP_INTERVAL_MS, signal, (client) => dispatcher.dispatch(client)),
    repeat("Pruning alerts", PRUNING_INTERVAL_MS, signal, pruneAlerts),
    repeat("Pulling bills", PULLING_INTERVAL_MS, signal, () => pullDueBills(signal)),
    repeat("Judging bills", JUDGING_BILLS_INTERVAL_MS, signal, judgeBillsAgain),
    repeat("Correcting prices", SWEEP_INTERVAL_MS, signal, () => advanceCorrections()),
    repeat("Calibrating", CALIBRATION_INTERVAL_MS, signal, calibrate),
    repeat("Folding rollups", FOLDING_INTERVAL_MS, signal, () => foldAndRest(signal)),
    repeat("Closing months", FOLDING_INTERVAL_MS, signal, () => closeAndRest(signal)),
    repeat("Pruning rollups", PRUNING_INTERVAL_MS, signal, pruneMinutes),
    repeat("Pruning", PRUNING_INTERVAL_MS, signal, pruneProviderRollups),
  ];
  return {
    async stop(): Promise<void> {
      stopping.abort();
      await upstreams.close();
      await Promise.all(jobs);
      await dispatcher.stop();
      const deadline = Date.now() + LAST_BOOKING_MS;
      try {
        while ((await bookJournal(await redis())) && Date.now() < deadline);
      } catch (error) {
        log.warn(
          { cause: messageOf(error).trim() },
          "The rest of the journal will be booked by the next worker",
        );
      }
    },
  };
}
