import type { Ailment, GatewayReport } from "@/lib/core/capacity";

const FAILURES_IN_A_ROW = 3;
const FIRST_COOL_DOWN_MS = 2000;
const LONGEST_COOL_DOWN_MS = 60_000;
/** Repeats may add a fifth to a provider's load, beyond a small reserve for quiet times. */
const REPEATS_PER_CALL = 0.2;
const MOST_REPEATS_SAVED = 10;

/** Of a provider, or of one of its models. */
class Condition {
  ailment: Ailment | undefined;
  probeAtMs = 0;
  private failures = 0;
  /** The one tenant whose calls drew all those failures, so that its requests may be the cause; null if several did. */
  private witness: string | null = null;
  private coolDownMs = 0;

  isAilingFor(tenant: string): boolean {
    return this.ailment !== undefined && (this.witness ?? tenant) === tenant && Date.now() < this.probeAtMs;
  }

  starting(): void {
    if (!this.ailment || Date.now() < this.probeAtMs) return;
    this.coolDownMs = Math.min(LONGEST_COOL_DOWN_MS, 2 * this.coolDownMs);
    this.probeAtMs = Date.now() + this.coolDownMs;
  }

  answered(): void {
    this.failures = 0;
    this.ailment = undefined;
  }

  failed(tenant: string, ailment: Ailment): void {
    this.witness = this.failures === 0 || this.witness === tenant ? tenant : null;
    if (++this.failures < FAILURES_IN_A_ROW && ailment === "failing") return;
    if (!this.ailment) {
      this.coolDownMs = FIRST_COOL_DOWN_MS;
      this.probeAtMs = Date.now() + FIRST_COOL_DOWN_MS;
    }
    this.ailment = ailment;
  }
}

interface Seen {
  whole: Condition;
  /** Its models whose last answer was a 403. */
  forbidden: Map<string, Condition>;
  /** One of those, if nothing has been answered since its first 403. The whole account may then be shut out. */
  suspect: Condition | undefined;
  repeats: number;
}

/** What this process has seen of each provider lately. A model is named as its provider names it. */
export class Health {
  private readonly providers = new Map<string, Seen>();

  /** An ailing route is used only when no other can serve, or as a probe once it has cooled down. */
  isAiling(provider: string, model: string, tenant: string): boolean {
    const seen = this.providers.get(provider);
    if (!seen) return false;
    return seen.whole.isAilingFor(tenant) || (seen.forbidden.get(model)?.isAilingFor(tenant) ?? false);
  }

  /** Whether the budget allows trying the same route again. Takes from it if so. */
  mayRepeat(provider: string): boolean {
    const seen = this.seenOf(provider);
    return seen.repeats >= 1 && seen.repeats-- > 0;
  }

  /** Makes this attempt the probe, if one is due, so that the calls behind it go elsewhere. */
  starting(provider: string, model: string): void {
    const seen = this.providers.get(provider);
    seen?.whole.starting();
    seen?.forbidden.get(model)?.starting();
  }

  answered(provider: string, model: string): void {
    const seen = this.providers.get(provider);
    if (!seen) return;
    seen.whole.answered();
    seen.forbidden.delete(model);
    seen.suspect = undefined;
    seen.repeats = Math.min(MOST_REPEATS_SAVED, seen.repeats + REPEATS_PER_CALL);
  }

  failed(provider: string, tenant: string, ailment: Ailment): void {
    this.seenOf(provider).whole.failed(tenant, ailment);
  }

  forbade(provider: string, model: string, tenant: string): void {
    const seen = this.seenOf(provider);
    if (!seen.forbidden.has(model)) seen.forbidden.set(model, (seen.suspect = new Condition()));
    seen.forbidden.get(model)!.failed(tenant, "credential_refused");
  }

  report(): GatewayReport["ailing"] {
    return [...this.providers].flatMap(([provider, { whole, suspect }]) => {
      const { ailment, probeAtMs } = whole.ailment ? whole : (suspect ?? whole);
      return ailment ? { provider, ailment, probeInMs: Math.max(0, probeAtMs - Date.now()) } : [];
    });
  }

  private seenOf(provider: string): Seen {
    const seen = this.providers.get(provider) ?? {
      whole: new Condition(),
      forbidden: new Map(),
      suspect: undefined,
      repeats: MOST_REPEATS_SAVED,
    };
    this.providers.set(provider, seen);
    return seen;
  }
}
