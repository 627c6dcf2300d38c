import type { Redis } from "ioredis";
import { readJournalLag } from "@/lib/admission/journal";
import { readProcesses } from "@/lib/admission/processes";
import { KEY_PREFIX } from "@/lib/admission/scripts";
import { settings } from "@/lib/core/settings";
import { SECOND_MS } from "@/lib/core/time";
import { waitFor } from "@/lib/core/waiting";
import { db } from "@/lib/stores/postgres";
import { infoField } from "@/lib/stores/redis";
import { fault, orOk, warning, type Finding } from "./findings";

const MEMORY_PERCENT = { warning: 75, fault: 95 };
const LAG_SECONDS = { warning: 10, fault: 60 };
/** A worker's turn to book lapses for a moment every two seconds. */
const WORKER_PATIENCE_MS = 2000;

export function checkPersistence(info: string): Finding[] {
  const hasFile = infoField(info, "aof_enabled") === "1";
  const replicas = Number(infoField(info, "connected_slaves"));
  const fails = ["aof_last_write_status", "rdb_last_bgsave_status"].some(
    (name) => infoField(info, name) === "err",
  );
  return orOk(
    [
      fails && fault("Its last write to disk failed. Free space there, and read its log."),
      !hasFile &&
        !replicas &&
        warning("A restart would lose the calls that are not booked yet. Set appendonly to yes."),
    ],
    hasFile ? "It keeps an append-only file." : "It has a replica.",
  );
}

export function checkMemory(info: string): Finding[] {
  const [used = 0, most = 0] = ["used_memory", "maxmemory"].map(
    (name) => Number(infoField(info, name)) / 2 ** 20,
  );
  const use = `It uses ${Math.round(used)} MB${most ? ` of ${Math.round(most)}` : ", and has no limit"}.`;
  const percent = most ? (100 * used) / most : 0;
  const advice = `${use} Calls are refused when it is full. Raise maxmemory.`;
  return orOk(
    [percent >= MEMORY_PERCENT.fault ? fault(advice) : percent >= MEMORY_PERCENT.warning && warning(advice)],
    use,
  );
}

export async function checkOwner(client: Redis): Promise<Finding[]> {
  const owner = await client.get(`${KEY_PREFIX}installation`);
  const isForeign = owner !== null && owner !== (await db().installation.findFirst())?.id;
  return orOk(
    [isForeign && fault("It holds the state of another Sluice database. Check DATABASE_URL and REDIS_URL.")],
    "No other database uses it.",
  );
}

export async function checkWorkers(client: Redis): Promise<Finding[]> {
  const isAlive = await waitFor(
    async () => (await client.exists(`${KEY_PREFIX}booker`)) === 1,
    WORKER_PATIENCE_MS,
  );
  return orOk(
    [
      !isAlive &&
        fault(
          "None is booking calls. Run `sluice start` with the worker role, or read the log of one that runs.",
        ),
    ],
    "One is booking calls.",
  );
}

export async function checkGateways(client: Redis): Promise<Finding[]> {
  // Not by their leases, since a worker has one too while it runs batches.
  const gateways = (await readProcesses(client)).filter(({ roles }) => roles.includes("gateway")).length;
  const [epoch, published] = await client.hmget(`${KEY_PREFIX}meta`, "epoch", "published");
  return orOk(
    [
      gateways === 0 && fault("None is serving calls. Run `sluice start` with the gateway role."),
      gateways > 0 &&
        epoch !== published &&
        fault("They wait for a worker to fill Redis. Start one, or read its log."),
    ],
    `${gateways} ${gateways === 1 ? "is" : "are"} running.`,
  );
}

export async function checkJournal(client: Redis): Promise<Finding[]> {
  const { calls, lagMs } = await readJournalLag(client);
  const seconds = Math.round(lagMs / SECOND_MS);
  const lag = `${calls} calls wait to be booked, and booking is ${seconds} s behind.`;
  const advice = `${lag} Check that a worker runs and that Postgres keeps up.`;
  const isGrave = seconds >= LAG_SECONDS.fault || calls >= settings().SLUICE_JOURNAL_CAP;
  return orOk([isGrave ? fault(advice) : seconds >= LAG_SECONDS.warning && warning(advice)], lag);
}
