import { spawn, type ChildProcess, type SpawnOptions } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, openSync, readFileSync, realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer, type AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@/lib/core/errors";
import { log } from "@/lib/core/log";
import { waitFor } from "@/lib/core/waiting";
import { runProgram } from "./programs";

const START_ATTEMPTS = 10;
const RETRY_MS = 500;
const STOP_MS = 60_000;
const STOP_SCRIPT = 'kill -INT "$0"; kill -CONT "$0"';

interface StoreSpec {
  title: string;
  url: string;
  program: string;
  args: string[];
  options: SpawnOptions;
  /** Descriptors that the store gets, from number 3 on. */
  inherited?: number[];
  logFile: string;
  /** Its first line is the id of the store's process. */
  pidFile: string;
  /** Part of the store's command line, and of no other process's. */
  label: string;
  /** Runs before each start, once no earlier process of this store is left. */
  prepare?(): Promise<void>;
  /** Fails until the store serves. */
  probe(): Promise<unknown>;
}

export function labelOf(folder: string): string {
  return `sluice-${createHash("sha256").update(realpathSync(folder)).digest("hex").slice(0, 12)}`;
}

export function freePort(): Promise<number> {
  return new Promise((resolve, reject) => {
    const server = createServer().on("error", reject);
    server.listen(0, "127.0.0.1", () => {
      const { port } = server.address() as AddressInfo;
      server.close(() => resolve(port));
    });
  });
}

/** The process that a pid file names. Its command is empty when it is gone, and ids are reused. */
export async function processIn(pidFile: string): Promise<{ pid: number; command: string }> {
  const pid = parseInt(await readFile(pidFile, "utf8").catch(() => ""));
  const command =
    process.platform === "linux"
      ? readFile(`/proc/${pid}/cmdline`, "utf8")
      : runProgram("ps", ["-ww", "-o", "command=", "-p", String(pid)]).then(({ stdout }) => stdout);
  return { pid, command: await command.catch(() => "") };
}

/** Stops the store if this process dies without doing so: the pipe closes, and `read` returns. */
function stopWithUs(store: ChildProcess): void {
  const watcher = spawn("/bin/sh", ["-c", `read _; ${STOP_SCRIPT}`, String(store.pid)], {
    cwd: "/",
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  store.once("exit", () => watcher.kill("SIGKILL"));
}

/** A private Postgres or Redis, started again whenever it dies. */
export class StoreProcess {
  readonly url: string;
  private child?: ChildProcess;
  private wanted = false;

  constructor(private readonly spec: StoreSpec) {
    this.url = spec.url;
  }

  async start(): Promise<this> {
    this.wanted = true;
    await this.launch();
    return this;
  }

  /** Postgres and Redis both take SIGINT as the order to save and quit. */
  async stop(signal: NodeJS.Signals = "SIGINT"): Promise<void> {
    this.wanted = false;
    this.signal(signal);
    this.signal("SIGCONT");
    if (await waitFor(() => !this.child, STOP_MS)) return;
    this.signal("SIGKILL");
    throw new Error(`The private ${this.spec.title} did not stop in time. See ${this.spec.logFile}`);
  }

  signal(signal: NodeJS.Signals): void {
    this.child?.kill(signal);
  }

  /** Tries several times, because the children of a killed Postgres hold its memory for a moment. */
  private async launch(): Promise<void> {
    const { title, logFile, prepare, probe } = this.spec;
    await this.stopLeftover();
    await prepare?.();
    for (let attempt = 0; attempt < START_ATTEMPTS; attempt++) {
      if (!this.wanted) return;
      const child = this.spawn();
      await waitFor(async () => !this.child || (await probe().then(Boolean, () => false)));
      if (this.child) return void child.once("exit", () => this.revive());
      await sleep(RETRY_MS);
    }
    const lastLines = readFileSync(logFile, "utf8").trimEnd().split("\n").slice(-5).join("\n");
    throw new Error(`The private ${title} did not start. The end of ${logFile}:\n${lastLines}`);
  }

  private async stopLeftover(): Promise<void> {
    const { title, pidFile, label } = this.spec;
    const { pid, command } = await processIn(pidFile);
    if (!command.includes(label)) return;
    // It may be stopping by itself already, and gone by now.
    await runProgram("/bin/sh", ["-c", STOP_SCRIPT, String(pid)]).catch(() => {});
    if (await waitFor(async () => !(await processIn(pidFile)).command.includes(label), STOP_MS)) return;
    throw new Error(`The private ${title} of an earlier start (process ${pid}) does not stop.`);
  }

  private spawn(): ChildProcess {
    const { program, args, options, logFile, inherited = [] } = this.spec;
    const output = openSync(logFile, "a", 0o600);
    // Detached, so that Ctrl-C does not reach the store while calls are still draining into it.
    const child = spawn(program, args, {
      ...options,
      detached: true,
      stdio: ["ignore", output, output, ...inherited],
    });
    closeSync(output);
    const forget = (): void => (this.child = undefined);
    this.child = child.once("exit", forget).once("error", forget);
    if (child.pid) stopWithUs(child);
    return child;
  }

  private revive(): void {
    if (!this.wanted) return;
    log.warn(`The private ${this.spec.title} died. Starting it again`);
    this.launch().catch((error) => {
      log.error(messageOf(error));
      setTimeout(() => this.revive(), RETRY_MS);
    });
  }
}
