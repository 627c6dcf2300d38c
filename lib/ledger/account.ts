import type { BudgetsInForce } from "@/lib/core/budgets";
import { ENTRY_KINDS, GRANT_KINDS, type EntryKind, type GrantKind } from "@/lib/core/entries";
import { newId } from "@/lib/core/ids";
import { least, type Nanos } from "@/lib/core/money";
import { MINUTE_MS, startOfSpan } from "@/lib/core/time";

/** What is left of a grant. It pays for calls admitted from `fromMs` until just before `untilMs`. */
interface Remainder {
  grantId: string;
  left: Nanos;
  fromMs: number;
  /** Infinity for a grant that never expires. */
  untilMs: number;
}

export interface NewGrant {
  kind: GrantKind;
  amount: Nanos;
  /** In dollars, whatever the currency was. */
  paid: Nanos;
  startsMs: number;
  expiresMs: number | null;
  note?: string | null;
  idempotencyKey?: string;
}

export type ReturnKind = Extract<GrantKind, "refund" | "correction">;

/** The part of a refund or correction whose charges had been settled in one way. */
export interface ReturnedPart extends Pick<NewGrant, "amount" | "paid" | "expiresMs"> {
  writtenOff: boolean;
}

interface NewEntry {
  seq: bigint;
  kind: EntryKind;
  amount: Nanos;
  effectiveMs: number;
  /** By grant: what the entry adds to its remainder. */
  moves: Map<string, Nanos>;
  note?: string | null;
}

/** The month that the plan's grant has been given for. */
interface GrantedMonth {
  amount: Nanos;
  startMs: number;
  renewsMs: number;
  /** Credit that a smaller plan could not take back, since it was spent. A larger one then gives that much less. */
  overgranted: Nanos;
}

/** A tenant's booked balance after the entry numbered `seq`, as admission needs it. */
export interface Balance {
  tenantId: string;
  seq: bigint;
  balance: Nanos;
  /** What the clock alone will do to it, in order: expiries and the renewal. */
  changes: [atMs: number, amount: Nanos][];
  /** Some of its booked spends, by `spendName`. */
  spends?: Map<string, Nanos>;
}

/** Every zone's months begin on a quarter of an hour, so no entry covers calls of two months. */
export const CHARGE_SPAN_MS = 15 * MINUTE_MS;

const compare = <T>(a: T, b: T): number => Number(a > b) - Number(a < b);
const soonestFirst = (a: Remainder, b: Remainder): number =>
  compare(a.untilMs, b.untilMs) || compare(a.fromMs, b.fromMs) || compare(a.grantId, b.grantId);

/**
 * One tenant's money, and the entries that are about to change it. Nothing here touches a store.
 * The balance is the sum of the remainders less the debt, and neither is ever negative.
 */
export class Account {
  private entries: NewEntry[] = [];
  readonly grants: (NewGrant & { id: string; entrySeq: bigint })[] = [];
  private charges: Map<string, NewEntry> | undefined;

  constructor(
    readonly tenantId: string,
    public seq: bigint,
    public balance: Nanos,
    /** In the order in which they are spent. */
    public remainders: Remainder[],
    public month: GrantedMonth | null,
    public budgets: BudgetsInForce | null,
  ) {
    remainders.sort(soonestFirst);
  }

  /** Charges that no grant has covered. */
  get debt(): Nanos {
    return this.remainders.reduce((sum, { left }) => sum + left, 0n) - this.balance;
  }

  leftOf(grantId: string): Nanos {
    return this.remainders.find((each) => each.grantId === grantId)?.left ?? 0n;
  }

  get published(): Balance {
    const { tenantId, seq, balance, month } = this;
    const changes: Balance["changes"] = [];
    for (const { untilMs, left } of this.remainders) if (untilMs !== Infinity) changes.push([untilMs, -left]);
    if (month?.amount) changes.push([month.renewsMs, month.amount]);
    return { tenantId, seq, balance, changes: changes.sort(([a], [b]) => a - b) };
  }

  /** Returns its id. It pays the debt first, unless `keepsDebt`. */
  open(grant: NewGrant, keepsDebt = false): string {
    const id = newId("grant");
    const left = grant.amount - (keepsDebt ? 0n : least(this.debt, grant.amount));
    const moves = new Map(left > 0n ? [[id, left]] : []);
    const { seq } = this.add(GRANT_KINDS[grant.kind], grant.amount, grant.startsMs, moves, grant.note);
    this.grants.push({ ...grant, id, entrySeq: seq });
    if (left > 0n) {
      this.remainders.push({
        grantId: id,
        left,
        fromMs: grant.startsMs,
        untilMs: grant.expiresMs ?? Infinity,
      });
      this.remainders.sort(soonestFirst);
    }
    return id;
  }

  /** Returns the number of its entry, which it shares only with calls that drew on the same single source. */
  charge(amount: Nanos, startMs: number, admittedMs: number): bigint {
    const moves = new Map<string, Nanos>();
    let unpaid = this.draw(
      amount,
      moves,
      ({ fromMs, untilMs }) => fromMs <= admittedMs && admittedMs < untilMs,
    );
    // Credit for good that came meanwhile would have paid this debt, had the call been booked sooner.
    if (unpaid > 0n) unpaid = this.draw(unpaid, moves, ({ untilMs }) => untilMs === Infinity);
    if (moves.size + (unpaid > 0n ? 1 : 0) > 1) return this.add("charge", amount, startMs, moves).seq;

    const [source] = moves.keys();
    const place = `${source} ${startOfSpan(startMs, CHARGE_SPAN_MS)}`;
    const shared = (this.charges ??= new Map()).get(place);
    if (!shared) {
      const entry = this.add("charge", amount, startMs, moves);
      this.charges.set(place, entry);
      return entry.seq;
    }
    shared.amount += amount;
    if (source) shared.moves.set(source, -shared.amount);
    this.balance -= amount;
    return shared.seq;
  }

  expire(grantId: string): void {
    const remainder = this.remainders.find((each) => each.grantId === grantId);
    if (!remainder) return;
    const { left, untilMs } = remainder;
    const moves = new Map<string, Nanos>();
    this.draw(left, moves, (each) => each === remainder);
    // Dated by its last moment, so that a month's grant expires in that month's statement.
    this.add("expiry", left, untilMs - 1, moves);
  }

  /** Takes credit back: from that grant first, then from the others that are valid, and the rest becomes debt. */
  reverse(grantId: string, amount: Nanos, atMs: number, note: string): bigint {
    const moves = new Map<string, Nanos>();
    const rest = this.draw(amount, moves, (each) => each.grantId === grantId);
    this.draw(rest, moves, ({ untilMs }) => atMs < untilMs);
    return this.add("reversal", amount, atMs, moves, note).seq;
  }

  /** What was written off had never been paid, so it leaves the revenue but is taken back from the tenant at once. */
  giveBack(kind: ReturnKind, part: ReturnedPart, atMs: number, note: string): bigint {
    const { amount, paid, expiresMs, writtenOff } = part;
    const id = this.open({ kind, amount, paid, startsMs: atMs, expiresMs, note }, writtenOff);
    const { seq } = this;
    if (writtenOff) this.reverse(id, amount, atMs, `${note}: this part had been written off`);
    return seq;
  }

  /** Charges more for past calls, from the grants that are valid now. The rest becomes debt. */
  chargeCorrection(amount: Nanos, atMs: number, note: string): bigint {
    const moves = new Map<string, Nanos>();
    this.draw(amount, moves, ({ untilMs }) => atMs < untilMs);
    return this.add("correction_charge", amount, atMs, moves, note).seq;
  }

  /** `amount` is at most the debt. */
  writeOff(amount: Nanos, atMs: number, note: string): bigint {
    return this.add("write_off", amount, atMs, new Map(), note).seq;
  }

  /** Those that are still to be posted. */
  takeEntries(): NewEntry[] {
    this.charges = undefined;
    return this.entries.splice(0);
  }

  /** Returns what the usable remainders could not cover. */
  private draw(amount: Nanos, moves: Map<string, Nanos>, usable: (remainder: Remainder) => boolean): Nanos {
    let unpaid = amount;
    let emptied = false;
    for (const remainder of this.remainders) {
      if (unpaid === 0n) break;
      if (!usable(remainder)) continue;
      const taken = least(unpaid, remainder.left);
      moves.set(remainder.grantId, -taken);
      remainder.left -= taken;
      unpaid -= taken;
      emptied ||= remainder.left === 0n;
    }
    if (emptied) this.remainders = this.remainders.filter(({ left }) => left > 0n);
    return unpaid;
  }

  private add(
    kind: EntryKind,
    amount: Nanos,
    effectiveMs: number,
    moves: Map<string, Nanos>,
    note?: string | null,
  ): NewEntry {
    const entry = { seq: ++this.seq, kind, amount, effectiveMs, moves, note };
    this.entries.push(entry);
    this.balance += ENTRY_KINDS[kind].credit === "tenant" ? amount : -amount;
    // Later charges get later entries, so that each entry's balance is one that the tenant really had.
    if (kind !== "charge") this.charges = undefined;
    return entry;
  }
}
