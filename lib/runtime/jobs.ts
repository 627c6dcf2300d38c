import type { Redis } from "ioredis";
import { takeBookingTurn } from "@/lib/admission/journal";
import { pulse, pulseIntervalMs } from "@/lib/admission/leases";
import type { Dispatcher } from "@/lib/alerts/deliveries/dispatcher";
import { pruneAlerts } from "@/lib/alerts/prune";
import { Watch } from "@/lib/alerts/rules/watch";
import { closeEndedBatches, purgeDue } from "@/lib/batches/retention";
import { discardParts } from "@/lib/batches/run/discard";
import type { BatchRunner } from "@/lib/batches/run/runner";
import { Validator } from "@/lib/batches/validate";
import { judgeBillsAgain } from "@/lib/billing/bills/alerts";
import { pullDueBills } from "@/lib/billing/bills/sources";
import { advanceCorrections } from "@/lib/billing/corrections/job";
import { postExpiries } from "@/lib/billing/expiries";
import { renewDue } from "@/lib/billing/renewals";
import { closeAndRest } from "@/lib/billing/statements/close";
import { pollEvents } from "@/lib/billing/top-ups/events";
import { tendTopUps } from "@/lib/billing/top-ups/jobs";
import { pollBackgroundCalls } from "@/lib/booking/background";
import { proveAndRest } from "@/lib/booking/books/prove";
import { syncDurableHolds } from "@/lib/booking/durable-holds";
import { bookJournal, calibrate, reapDeadGateways, restoreRedis } from "@/lib/booking/upkeep";
import { newId } from "@/lib/core/ids";
import { settings } from "@/lib/core/settings";
import { MINUTE_MS, SECOND_MS } from "@/lib/core/time";
import { advanceErasures } from "@/lib/data/erasure";
import { retireCalls } from "@/lib/data/retention";
import { sweepAnswers } from "@/lib/gateway/cache/store";
import type { Upstreams } from "@/lib/gateway/upstreams";
import { publishMissed, publishPending } from "@/lib/publishing/publish";
import { pruneObjects } from "@/lib/tenants/objects";
import { foldAndRest, pruneMinutes } from "@/lib/usage/fold";
import { makePartitionsAhead } from "@/lib/usage/partitions";
import { pruneProviderRollups } from "@/lib/usage/provider-rollups";
import { pruneSamples } from "@/lib/usage/refusal-samples";
import { pruneSpends } from "@/lib/usage/spends";

export interface Job {
  /** For the log. */
  name: string;
  intervalMs: number;
  /** True when more is waiting. */
  run: (redis: Redis) => Promise<boolean | void>;
}

interface Tools {
  signal: AbortSignal;
  upstreams: Upstreams;
  dispatcher: Dispatcher;
  batches: BatchRunner;
}

const BOOKING_MS = 100;
const POLLING_MS = 250;

const every = (intervalMs: number, runs: Record<string, Job["run"]>): Job[] =>
  Object.entries(runs).map(([name, run]) => ({ name, intervalMs, run }));

/** Any number of workers may run: every job is safe to do twice. */
export function jobsOf({ signal, upstreams, dispatcher, batches }: Tools): Job[] {
  const workerId = newId("worker");
  const leaseMs = settings().SLUICE_LEASE_MS;
  const watch = new Watch();
  const validator = new Validator(signal);
  return [
    ...every(BOOKING_MS, {
      Booking: async (client) => (await takeBookingTurn(client, workerId)) && bookJournal(client),
    }),
    ...every(pulseIntervalMs(leaseMs), { "Restoring Redis": restoreRedis, Reaping: reapDeadGateways }),
    ...every(POLLING_MS, {
      "Polling background calls": (client) => pollBackgroundCalls(client, upstreams),
      "Running batches": () => batches.claim(),
    }),
    ...every(2 * POLLING_MS, {
      "Validating batches": () => validator.takeNext(),
      "Closing batches": closeEndedBatches,
    }),
    ...every(SECOND_MS, {
      Publishing: publishPending,
      "Keeping durable holds": syncDurableHolds,
      "Discarding parts of batches": () => discardParts(upstreams, signal),
      "Renewing grants": () => renewDue(Date.now()),
      "Expiring grants": postExpiries,
      "Tending top-ups": tendTopUps,
      "Polling Stripe": pollEvents,
      "Delivering alerts": (client) => dispatcher.dispatch(client),
      "Correcting prices": () => advanceCorrections(),
    }),
    ...every(2 * SECOND_MS, {
      Alerting: () => watch.prompt(),
      "Checking alert rules": () => watch.sweepDue(signal),
      "Purging batches and files": purgeDue,
      "Erasing tenants": advanceErasures,
      "Pulling bills": () => pullDueBills(signal),
      "Folding rollups": () => foldAndRest(signal),
      "Sweeping cached answers": sweepAnswers,
      "Closing months": () => closeAndRest(signal),
    }),
    ...every(5 * SECOND_MS, { Calibrating: calibrate }),
    ...every(10 * SECOND_MS, {
      "Retiring calls": () => retireCalls(signal),
      // A Redis that is being restored is no fault of the books.
      "Proving the books": async (client) => (await pulse(client, leaseMs)).open && proveAndRest(signal),
    }),
    ...every(MINUTE_MS, {
      "Publishing what Redis missed": publishMissed,
      "Judging bills": judgeBillsAgain,
      "Pruning refusals": pruneSamples,
      "Pruning objects": pruneObjects,
      "Making partitions": makePartitionsAhead,
      "Pruning spends": pruneSpends,
      "Pruning alerts": pruneAlerts,
      "Pruning rollups": pruneMinutes,
      "Pruning providers' rollups": pruneProviderRollups,
    }),
  ];
}
