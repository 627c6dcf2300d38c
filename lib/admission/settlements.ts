import { deferred, type Deferred } from "@/lib/core/waiting";
import type { RefusalTally, SettledCall } from "@/lib/usage/settled-call";
import type { HeldBudget, Release } from "./holds";
import type { ParcelBody } from "./journal";
import { objectsCreatedBy } from "./objects";
import { tenantScope } from "./scripts";
import { ShareNotes } from "./shares";

/** Ready for the exchange script, and kept as text because a backlog can be large. */
export interface Parcel {
  number: number;
  receipt: string;
  releases: string;
  body: string;
  notes: string;
}

interface OpenParcel extends Required<Pick<ParcelBody, "calls" | "refusals">> {
  releases: Release[];
  /** By the name of a spend. */
  spent: Record<string, number>;
  notes: ShareNotes;
  journaled: Deferred<void>;
}

const MOST_RELEASES = 256;
/** Keeps Redis's sums exact whatever a provider reports. The ledger gets the whole charge. */
const MOST_UNBOOKED = 1e15;

/** Without a prototype, or V8 would make and keep a hidden class for each run of names that it meets. */
const newSums = (): Record<string, number> => Object.create(null) as Record<string, number>;

function addCharge(sums: Record<string, number>, name: string, { charge }: SettledCall): void {
  sums[name] = Math.min(MOST_UNBOOKED, (sums[name] ?? 0) + Number(charge));
}

/** A gateway's settlements, parcelled in order and kept until they are booked, in case Redis loses them. */
export class Settlements {
  private open: OpenParcel | undefined;
  /** Numbered without gaps, oldest first. */
  private kept: Parcel[] = [];
  /** Those who wait for the newest parcels to be journaled, oldest first. */
  private readonly waiting: { number: number; resolve: () => void }[] = [];
  private lastSealed = 0;
  private lastJournaled = 0;

  constructor(private readonly gatewayId: string) {}

  /** Resolves when the journal has it, or when `stopWaiting` gives up on that. */
  add(release: Release, call?: SettledCall, budgets: HeldBudget[] = []): Promise<void> {
    const parcel = this.openParcel();
    parcel.releases.push(release);
    if (call) {
      parcel.calls.push(call);
      for (const [spend] of budgets) addCharge(parcel.spent, spend, call);
    }
    if (parcel.releases.length >= MOST_RELEASES) this.seal();
    return parcel.journaled.promise;
  }

  get notes(): ShareNotes {
    return this.openParcel().notes;
  }

  addRefusals(tallies: RefusalTally[]): void {
    const parcel = this.openParcel();
    parcel.refusals = parcel.refusals.concat(tallies);
  }

  /** How many parcels the journal lacks. */
  get backlog(): number {
    return this.lastSealed - this.lastJournaled + (this.open ? 1 : 0);
  }

  get allBooked(): boolean {
    return !this.open && this.kept.length === 0;
  }

  next(): Parcel | undefined {
    if (this.lastJournaled === this.lastSealed) this.seal();
    return this.kept[this.kept.length - (this.lastSealed - this.lastJournaled)];
  }

  /** Redis has every parcel up to this one, and none after it. */
  journaledUpTo(number: number): void {
    this.lastJournaled = Math.max(number, this.lastSealed - this.kept.length);
    while (this.waiting[0] && this.waiting[0].number <= number) this.waiting.shift()!.resolve();
  }

  bookedUpTo(number: number): void {
    const firstKept = this.lastSealed - this.kept.length + 1;
    if (number >= firstKept) this.kept = this.kept.slice(number - firstKept + 1);
    this.lastJournaled = Math.max(this.lastJournaled, number);
  }

  /** Redis is away: answers end now, and their settlements follow when it is back. */
  stopWaiting(): void {
    this.seal();
    for (const { resolve } of this.waiting.splice(0)) resolve();
  }

  unbookedCalls(): SettledCall[] {
    this.seal();
    return this.kept.flatMap((parcel) => (JSON.parse(parcel.body) as ParcelBody).calls ?? []);
  }

  private openParcel(): OpenParcel {
    return (this.open ??= {
      calls: [],
      refusals: [],
      releases: [],
      spent: newSums(),
      notes: new ShareNotes(),
      journaled: deferred(),
    });
  }

  private seal(): void {
    if (!this.open) return;
    const { calls, refusals, releases, spent, notes, journaled } = this.open;
    this.open = undefined;
    const unbooked = newSums();
    for (const call of calls) addCharge(unbooked, tenantScope(call.tenantId), call);
    const number = ++this.lastSealed;
    this.waiting.push({ number, resolve: journaled.resolve });
    this.kept.push({
      number,
      receipt: JSON.stringify({
        gateway: this.gatewayId,
        parcel: number,
        calls: calls.length,
        objects: objectsCreatedBy(calls),
        unbooked,
        spent,
      }),
      releases: JSON.stringify(releases),
      body: JSON.stringify({ calls, refusals } satisfies ParcelBody),
      notes: notes.encode(),
    });
  }
}
