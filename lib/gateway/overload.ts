import { log } from "@/lib/core/log";
import { MINUTE_MS } from "@/lib/core/time";
import { unavailable } from "./refusals";
import type { Client } from "./transport";

/**
 * A tenant may have this many times what is still free. So the more it has the sooner it is shed,
 * one alone stops at four fifths, and there is room left for those that have little.
 */
const TIMES_FREE = 4;
/** With so few calls open, lag has some other cause, which shedding would not cure. */
const FEW_CALLS = 128;
/** How far back, in requests, it is told whether strangers outnumber tenants. */
const MOST_STRANGERS_AHEAD = 1000;
/** Every tenant may hold this much, whatever the others do. */
const FEW_BYTES = 64 * 1024;

interface Amount {
  calls: number;
  bytes: number;
}

interface Holding extends Amount {
  /** The one call that may go on buffering its answer while the tenant is over its share. */
  buffering?: Footprint;
}

type Cause = "open_calls" | "memory" | "lag";

/** What one process has in flight, by tenant, and whom it sheds when that is too much. */
export class Overload {
  readonly total: Amount = { calls: 0, bytes: 0 };
  private readonly tenants = new Map<string, Holding>();
  private busyTenants = 0;
  private excessBytes = 0;
  private strangersAhead = 0;
  private warnedAtMs = -Infinity;

  constructor(
    private readonly most: Amount,
    private readonly lag: { sustained: boolean },
  ) {}

  /** Entries stay, since a map that changes with every call is slow, and there is only one for each tenant. */
  of(tenantId: string): Holding {
    let own = this.tenants.get(tenantId);
    if (!own) this.tenants.set(tenantId, (own = { calls: 0, bytes: 0 }));
    return own;
  }

  add(own: Amount, calls: number, bytes: number): void {
    this.busyTenants += Math.sign(own.calls + calls) - Math.sign(own.calls);
    this.excessBytes += this.excessOf(own.bytes + bytes) - this.excessOf(own.bytes);
    own.calls += calls;
    own.bytes += bytes;
    this.total.calls += calls;
    this.total.bytes += bytes;
  }

  /** While most requests are strangers', without a good key, lag is their doing and no tenant is shed for it. */
  noteRequest(from: "tenant" | "stranger"): void {
    const ahead = this.strangersAhead + (from === "stranger" ? 1 : -1);
    this.strangersAhead = Math.max(-MOST_STRANGERS_AHEAD, Math.min(MOST_STRANGERS_AHEAD, ahead));
  }

  /** Why a tenant that has `own` cannot begin a call with a body of `bytes`, if it cannot. */
  causeToShed(own: Amount, bytes: number): Cause | undefined {
    const { calls } = this.total;
    if (own.calls >= TIMES_FREE * (this.most.calls - calls)) return "open_calls";
    if (!this.hasRoom(own, bytes)) return "memory";
    const tenantsLag = this.lag.sustained && calls > FEW_CALLS && this.strangersAhead <= 0;
    return tenantsLag && own.calls >= calls / this.busyTenants ? "lag" : undefined;
  }

  hasRoom(own: Amount, bytes: number): boolean {
    const share = TIMES_FREE * (this.most.bytes - (this.total.bytes - this.excessBytes) - bytes);
    return own.bytes + bytes <= Math.max(share, FEW_BYTES);
  }

  /** Answers cannot be shed, so they can take a tenant past the largest share. That part takes no room from others. */
  private excessOf(bytes: number): number {
    return Math.max(0, bytes - Math.ceil((this.most.bytes * TIMES_FREE) / (TIMES_FREE + 1)));
  }

  shed(cause: Cause, tenantId: string): never {
    if (performance.now() - this.warnedAtMs > MINUTE_MS) {
      this.warnedAtMs = performance.now();
      log.warn({ cause, tenantId, inFlight: this.total, most: this.most }, "The gateway is shedding calls");
    }
    throw unavailable(cause);
  }
}

/** One call's part in what is in flight. It has none until `enter`. */
export class Footprint {
  private own: Holding | undefined;
  private bytes = 0;

  constructor(private readonly overload: Overload) {}

  /** Throws the refusal of a call that is shed. */
  enter(tenantId: string, expectedBytes: number): void {
    if (this.own) return;
    this.overload.noteRequest("tenant");
    const own = this.overload.of(tenantId);
    const cause = this.overload.causeToShed(own, expectedBytes);
    if (cause) this.overload.shed(cause, tenantId);
    this.overload.add((this.own = own), 1, 0);
  }

  /** Its tenant holds more than its share of memory. */
  get isOver(): boolean {
    return this.own !== undefined && !this.overload.hasRoom(this.own, 0);
  }

  /** An answer cannot be shed, since it will be charged. Over their share, a tenant's are taken one at a time. */
  mayBuffer(): boolean {
    return !this.isOver || (this.own!.buffering ??= this) === this;
  }

  /** How much the call holds in memory from now on. */
  hold(bytes: number): void {
    if (this.own) this.overload.add(this.own, 0, bytes - this.bytes);
    this.bytes = bytes;
  }

  grow(bytes: number): void {
    this.hold(this.bytes + bytes);
  }

  /** An answer that the client is slow to take stays in memory, and keeps its connection. */
  leaveOnceSent(client: Client): void {
    const unsent = (this.own && client.unsentBytes) ?? 0;
    if (unsent === 0) return this.leave();
    this.hold(unsent);
    client.whenSent!(() => this.leave());
  }

  leave(): void {
    if (!this.own) return;
    this.overload.add(this.own, -1, -this.bytes);
    if (this.own.buffering === this) this.own.buffering = undefined;
    this.own = undefined;
  }
}
