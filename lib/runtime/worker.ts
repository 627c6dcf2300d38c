import { setMaxListeners } from "node:events";
import { Dispatcher } from "@/lib/alerts/deliveries/dispatcher";
import { BatchRunner } from "@/lib/batches/run/runner";
import { bookJournal } from "@/lib/booking/upkeep";
import { messageOf } from "@/lib/core/errors";
import { log } from "@/lib/core/log";
import { counter, watchGauge } from "@/lib/core/metrics";
import { rest } from "@/lib/core/waiting";
import { Upstreams } from "@/lib/gateway/upstreams";
import { redis } from "@/lib/stores/redis";
import { jobsOf, type Job } from "./jobs";
import { failingJobs } from "./presence";

const LAST_BOOKING_MS = 5000;
/** So that a rare job does not show as failing long after a short outage. */
const LONGEST_RETRY_MS = 10_000;

const failures = counter("sluice_job_failures_total", "Failed runs of a worker's job", ["task"]);

/** Runs a job until `signal` aborts, without a pause when it returns true. A failure that repeats is logged once. */
async function repeat({ name, intervalMs, run }: Job, signal: AbortSignal): Promise<void> {
  let failing: string | undefined;
  while (!signal.aborted) {
    try {
      const more = await run(await redis());
      if (failing) log.info(`${name} works again`);
      failing = undefined;
      failingJobs.delete(name);
      if (more) continue;
    } catch (error) {
      const cause = messageOf(error).trim();
      if (cause !== failing) log.warn({ cause }, `${name} failed, and will be tried until it works`);
      failing = cause;
      failures.add(1, name);
      if (!failingJobs.has(name)) failingJobs.set(name, new Date());
    }
    await rest(failing ? Math.min(intervalMs, LONGEST_RETRY_MS) : intervalMs, signal);
  }
}

interface Worker {
  stop(): Promise<void>;
}

export function startWorker(): Worker {
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const upstreams = new Upstreams();
  const dispatcher = new Dispatcher();
  const batches = new BatchRunner(signal);
  const table = jobsOf({ signal, upstreams, dispatcher, batches });
  const jobs = table.map((job) => repeat(job, signal));
  // Prometheus has its own use for a label named "job".
  watchGauge("sluice_job_failing", "Whether the last run of a worker's job failed", () =>
    table.map(({ name }) => ({ labels: { task: name }, value: Number(failingJobs.has(name)) })),
  );
  return {
    async stop(): Promise<void> {
      stopping.abort();
      await upstreams.close();
      await Promise.all(jobs);
      await Promise.all([dispatcher.stop(), batches.stop()]);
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
