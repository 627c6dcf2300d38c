import { SECOND_MS } from "@/lib/core/time";

const PROBE_GAP_MS = SECOND_MS;

/** Tells a batch's lines that always fail from a route that is down. Times are when a call began. */
export class Failures {
  /** By line: its first call that failed, until a call that began no earlier succeeds. */
  private readonly failing = new Map<number, number>();
  /** By line: when it was seen that the route answers others. */
  private readonly overtaken = new Map<number, number>();
  private nextProbeMs = 0;

  noteSuccess(startMs: number): void {
    for (const [line, failedMs] of this.failing) {
      if (failedMs > startMs) continue;
      this.failing.delete(line);
      this.overtaken.set(line, Date.now());
    }
  }

  /** Says whether the line gets another call. */
  noteFailure(line: number, startMs: number): boolean {
    const overtakenMs = this.overtaken.get(line);
    if (overtakenMs !== undefined) return startMs < overtakenMs;
    if (!this.failing.has(line)) this.failing.set(line, startMs);
    return true;
  }

  /** Runs `probe` if nothing has shown the route to be up since the line failed, and no other has just been run. */
  async probeFor(line: number, probe: () => Promise<boolean>): Promise<void> {
    const startMs = Date.now();
    if (!this.failing.has(line) || startMs < this.nextProbeMs) return;
    this.nextProbeMs = Infinity;
    try {
      if (await probe()) this.noteSuccess(startMs);
    } finally {
      this.nextProbeMs = Date.now() + PROBE_GAP_MS;
    }
  }
}
