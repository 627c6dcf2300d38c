import { spawn, type SpawnOptions } from "node:child_process";
import { PACKAGE_ROOT } from "@/lib/runtime/package-root";
import { waitFor } from "@/lib/core/waiting";
import { SHORT_LIVED } from "./node-flags.js";

export type Env = Record<string, string | undefined>;
export type TestProcess = ReturnType<typeof launch>;

const OURS = /^(SLUICE_|OTEL_|VITEST|(DATABASE_URL|REDIS_URL|PORT|NODE_ENV|NODE_OPTIONS|FORCE_COLOR)$)/;

/** Starts a program in the checkout. It inherits none of the developer's own Sluice settings. */
export function launch(program: string, args: string[], env: Env, options: SpawnOptions = {}) {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OURS.test(name)));
  const child = spawn(program, program === process.execPath ? [...SHORT_LIVED, ...args] : args, {
    cwd: PACKAGE_ROOT,
    env: { ...inherited, NEXT_TELEMETRY_DISABLED: "1", ...env } as NodeJS.ProcessEnv,
    stdio: ["ignore", "pipe", "pipe"],
    ...options,
  });
  let output = "";
  let ended = false;
  for (const stream of [child.stdout!, child.stderr!]) {
    stream.setEncoding("utf8").on("data", (text) => {
      output += text;
      if (process.env.SLUICE_TEST_OUTPUT) process.stderr.write(text);
    });
  }
  const killWithUs = () => child.kill("SIGKILL");
  process.setMaxListeners(0).once("exit", killWithUs);
  const exited = new Promise<number | null>((resolve) =>
    child.once("close", (code) => {
      ended = true;
      process.off("exit", killWithUs);
      resolve(code);
    }),
  );

  return {
    pid: child.pid!,
    /** The exit code, or null after a signal that it did not handle. */
    exited,
    /** Everything that it has printed so far. */
    output: () => output,
    signal: (signal: NodeJS.Signals) => void child.kill(signal),
    /** Sends the signal and waits for the exit code. */
    kill(signal: NodeJS.Signals = "SIGKILL") {
      child.kill(signal);
      return exited;
    },
    async printed(pattern: RegExp, timeoutMs = 90_000) {
      await waitFor(() => ended || pattern.test(output), timeoutMs);
      const match = pattern.exec(output);
      if (!match) throw new Error(`The process never printed ${pattern}. It printed:\n${output}`);
      return match;
    },
  };
}

/** Waits for the banner of `sluice start`, and returns the address in it. */
export async function readyUrl(sluice: TestProcess, timeoutMs?: number) {
  return (await sluice.printed(/Sluice is ready at (\S+)/, timeoutMs))[1];
}
