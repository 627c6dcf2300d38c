/** When more lines than this are failing and none succeeds, the provider is taken to be down, and they wait for it. */
const OUTAGE_LINES = 16;

/** Tells lines that always fail from a provider that is down. Times are when a call began. */
export class Failures {
  /** By line: its first call that failed, until a call that began no earlier succeeds. */
  private readonly failing = new Map<number, number>();
  /** By line: when it was seen that the provider answers others. */
  private readonly overtaken = new Map<number, number>();

  get isOutage(): boolean {
    return this.failing.size > OUTAGE_LINES;
  }

  noteSuccess(line: number, startMs: number): void {
    for (const [other, failedMs] of this.failing) {
      if (failedMs > startMs) continue;
      this.failing.delete(other);
      this.overtaken.set(other, Date.now());
    }
    this.overtaken.delete(line);
  }

  /** Says whether the line gets another call. */
  noteFailure(line: number, startMs: number): boolean {
    const overtakenMs = this.overtaken.get(line);
    if (overtakenMs !== undefined) return startMs < overtakenMs;
    if (this.failing.has(line)) return this.isOutage;
    this.failing.set(line, startMs);
    return true;
  }
}
