import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { waitFor } from "@/lib/core/waiting";
import type { Load, Target } from "./load";

const CLOCK_TICK_US = 10_000;
const CORES = availableParallelism();
const MEASURED_CORE = "0";

/** A gateway under test. */
export interface Contender extends Target {
  name: string;
  process: ChildProcess;
  /** The first process of each of its stores. */
  stores?: { redis: number; postgres: number };
  /** Work that the load left behind, which counts towards the round's time. */
  finishRound?(load: Load): Promise<void>;
}

function pin(pid: number, cores: string): void {
  execFileSync("taskset", ["--all-tasks", "--cpu-list", "--pid", cores, String(pid)], { stdio: "ignore" });
}

/** The load, the provider and the stores, which inherit this, keep off the measured core. */
export function leaveMeasuredCore(pid = process.pid): void {
  if (process.platform !== "linux" || CORES < 2) throw new Error("The benchmark needs Linux and two cores.");
  pin(pid, `1-${CORES - 1}`);
}

export const joinMeasuredCore = (pid: number): void => pin(pid, MEASURED_CORE);

let pinning = true;

/** Nothing that `work` starts is pinned. */
export async function onAllCores(work: () => Promise<void>): Promise<void> {
  pin(process.pid, `0-${CORES - 1}`);
  pinning = false;
  try {
    await work();
  } finally {
    pinning = true;
    leaveMeasuredCore();
  }
}

/** Starts Node, waits until `readyUrl` answers, and then moves it, without its children, to the measured core. */
export async function startPinned(
  args: string[],
  readyUrl: string,
  env: Record<string, string> = {},
): Promise<ChildProcess> {
  const child = spawn(process.execPath, args, {
    env: { ...process.env, NODE_ENV: "production", ...env },
    stdio: "ignore",
  });
  const end = (): unknown => child.kill();
  process.once("exit", end);
  child.once("exit", () => process.off("exit", end));
  const answers = (): Promise<boolean> =>
    fetch(readyUrl).then(
      (response) => response.status !== 503,
      () => false,
    );
  await waitFor(async () => child.exitCode !== null || (await answers()), 180_000);
  if (!(await answers())) throw new Error(`node ${args.join(" ")} did not start`);
  if (pinning) pin(child.pid!, MEASURED_CORE);
  return child;
}

export async function stop({ process: child }: { process: ChildProcess }): Promise<void> {
  if (child.exitCode === null && child.kill()) await once(child, "exit");
}

/** The fields after its name, or none if it has just ended. */
function statOf(pid: number | string): number[] {
  try {
    return readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)!.split(" ").map(Number);
  } catch {
    return [];
  }
}

const microseconds = (ticks: number[]): number => ticks.reduce((sum, each) => sum + each, 0) * CLOCK_TICK_US;

/** User and system time, over all threads. */
export function cpuMicroseconds({ process: child }: Contender): number {
  return microseconds(statOf(child.pid!).slice(11, 13));
}

/** The same with its children's, whether they run or have ended. */
export function familyCpuMicroseconds(pid: number): number {
  const children = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map(statOf)
    .filter(([, parent]) => parent === pid);
  return microseconds([statOf(pid), ...children].flatMap((stat) => stat.slice(11, 15)));
}

function megabytes({ pid, exitCode, signalCode }: ChildProcess, field: string): number {
  if (exitCode !== null || signalCode !== null) return 0;
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1] ?? 0) * 1024) / 1e6;
}

/** The most that it has had resident since it started. */
export const peakMegabytes = (of: { process: ChildProcess }): number => megabytes(of.process, "VmHWM");
export const residentMegabytes = (of: { process: ChildProcess }): number => megabytes(of.process, "VmRSS");
