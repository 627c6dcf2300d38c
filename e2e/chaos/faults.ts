import { setTimeout as sleep } from "node:timers/promises";
import { until } from "@/e2e/support/until";
import type { Balancer } from "./balancer";
import type { Dice } from "./dice";
import { connectTo, PATIENCE_MS, portOf, type Installation, type Member } from "./installation";
import type { Load } from "./load";
import { Network } from "./network";

interface Scene {
  sluice: Installation;
  balancer: Balancer;
  load: Load;
  dice: Dice;
}

const BOOKING = [/INSERT INTO calls/, /COMMIT/];
const COMMITS = [
  BOOKING,
  [/INSERT INTO \S*grants/, /COMMIT/],
  [/INSERT INTO \S*keys/, /COMMIT/],
  // A statement outside a transaction is its own commit.
  [/INSERT INTO \S*background_calls/],
];
/** Scripts are sent by their hash, so they are told by their arguments. */
const SCRIPTS = {
  admitting: /"asks"/,
  settling: /"calls":\[\{/,
  acknowledging: /\["\d{13}-\d+"/,
  holdingInBackground: /\["\[\\"/,
};

async function takeAway(server, signal: NodeJS.Signals, dice: Dice) {
  const awayMs = dice.between(200, 1500);
  await server.stop(signal);
  await sleep(awayMs);
  await server.start();
}

/** The replica has missed the primary's last writes when it takes over. */
async function failOver({ sluice, dice }: Scene) {
  const { primary } = sluice;
  const server = await sluice.addRedis();
  const replica = connectTo(server);
  const link = new Network(portOf(primary.url));
  try {
    await sluice.redis.config("SET", "repl-diskless-sync-delay", "0");
    await replica.config("SET", "masterauth", new URL(primary.url).password);
    await replica.replicaof("127.0.0.1", await link.portFor("replica"));
    await until(
      async () => (await replica.info("replication")).includes("master_link_status:up"),
      PATIENCE_MS,
    );
    await sleep(300);
    link.stick();
    await sleep(dice.between(100, 1500));
    await primary.stop("SIGKILL");
    await replica.replicaof("NO", "ONE");
    sluice.makePrimary(server);
  } finally {
    replica.disconnect();
    link.close();
  }
}

async function restartInTurn({ sluice, balancer }: Scene) {
  const roll = async (members: Member[]) => {
    for (const member of members) {
      await member.restart("SIGTERM");
      if (member.role === "gateway") await balancer.untilAllReady();
    }
  };
  await Promise.all([sluice.gateways, sluice.workers, [sluice.dashboard]].map(roll));
}

/** Each strikes, and then does what an operator or a supervisor would to bring the part back. */
export const FAULTS = {
  "kill-gateway": ({ sluice, dice }: Scene) => dice.pick(sluice.gateways).restart("SIGKILL"),
  /** The one that is booking, at the worst moments: with its transaction open, or committed but not acknowledged. */
  async "kill-worker"({ sluice, dice }: Scene) {
    const name = await sluice.postgresNetwork.loseReply(BOOKING.slice(0, dice.between(1, 2)), true);
    await sluice.members.find((member) => member.name === name)!.restart("SIGKILL");
  },
  "restart-redis": ({ sluice, dice }: Scene) =>
    takeAway(sluice.primary, dice.pick(["SIGINT", "SIGKILL"]), dice),
  "wipe-redis": ({ sluice }: Scene) => sluice.redis.pipeline().flushall().script("FLUSH").exec(),
  /** For less than the three seconds after which a connection is given up, for more, or for more than a lease. */
  async "pause-redis"({ sluice, dice }: Scene) {
    sluice.primary.signal("SIGSTOP");
    await sleep(dice.pick([1000, 3300, 4300]));
    sluice.primary.signal("SIGCONT");
  },
  "fail-over-redis": failOver,
  "stop-postgres": ({ sluice, dice }: Scene) => takeAway(sluice.cluster.server, "SIGINT", dice),
  /** Immediate mode: no checkpoint, and recovery from the log. */
  "crash-postgres": ({ sluice, dice }: Scene) => takeAway(sluice.cluster.server, "SIGQUIT", dice),
  async "lose-script-reply"({ sluice, dice }: Scene) {
    const silent = dice.pick(Object.values(SCRIPTS));
    for (const script of Object.values(SCRIPTS))
      await sluice.redisNetwork.loseReply([script], script === silent);
  },
  "lose-commit-reply": ({ sluice }: Scene) =>
    Promise.all(COMMITS.map((requests) => sluice.postgresNetwork.loseReply(requests))),
  /** The answers are larger than the sockets' buffers, so the gateways do have to wait. */
  "stall-readers": ({ load }: Scene) =>
    Promise.all([1, 2].map(() => load.send({ manner: "stalls", stream: true, outputTokens: 16_384 }))),
  "rolling-restart": restartInTurn,
};

export type FaultName = keyof typeof FAULTS;
export const FAULT_NAMES = Object.keys(FAULTS) as FaultName[];

/** Two faults that take different copies of a charge away. */
export function drawPair(dice: Dice): FaultName[] {
  const places: FaultName[][] = [
    ["stop-postgres", "crash-postgres", "kill-worker"],
    ["restart-redis", "wipe-redis", "pause-redis", "fail-over-redis"],
    ["kill-gateway"],
  ];
  const spared = dice.between(0, 2);
  return places.filter((_, index) => index !== spared).map((names) => dice.pick(names));
}
