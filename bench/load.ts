import { Client } from "undici";
import type { Workload } from "./workloads";

export interface Target {
  origin: string;
  headers: Record<string, string>;
}

export interface Load {
  /** Answers with status 200. */
  calls: number;
  failures: number;
  medianMs: number;
}

const MOST_CALLS = 2_000_000;

/** Closed loop: each connection sends its next call when the last has ended, and none is cut off at the end. */
export async function runLoad(target: Target, workload: Workload, seconds: number): Promise<Load> {
  const headers = Object.entries({ ...target.headers, "content-type": "application/json" }).flat();
  const request = {
    method: "POST",
    path: workload.path,
    headers,
    body: workload.body,
    headersTimeout: 30_000,
  };
  const latencies: number[] = [];
  let failures = 0;
  const start = performance.now();

  function call(client: Client): Promise<boolean> {
    return new Promise((resolve) => {
      let ok = false;
      const credential = workload.credential?.();
      const signedIn = credential && [
        "authorization",
        `Bearer ${credential}`,
        "content-type",
        "application/json",
      ];
      client.dispatch(signedIn ? { ...request, headers: signedIn } : request, {
        onConnect: () => {},
        // The raw callbacks, because parsing headers would take CPU that the stores need.
        onHeaders: (status) => ((ok = status === 200), true),
        onData: () => true,
        onComplete: () => resolve(ok),
        onError: () => resolve(false),
      });
    });
  }

  async function connection(): Promise<void> {
    const client = new Client(target.origin);
    for (let now = start; now < start + seconds * 1000 && latencies.length + failures < MOST_CALLS;) {
      const sentAt = performance.now();
      const ok = await call(client);
      now = performance.now();
      if (ok) latencies.push(now - sentAt);
      else failures++;
    }
    await client.close();
  }

  await Promise.all(Array.from({ length: workload.connections }, connection));
  return { calls: latencies.length, failures, medianMs: median(latencies) };
}

export function median(values: number[]): number {
  return quantile(values, 0.5);
}

export function quantile(values: number[], fraction: number): number {
  return Float64Array.from(values).sort()[Math.floor(values.length * fraction)] ?? NaN;
}
