import type { Lane } from "@/lib/core/calls";
import type { LiveBucket } from "@/lib/core/capacity";
import { PROVIDER_LIMIT_NAMES, type ProviderLimits } from "@/lib/core/limits";
import type { ProviderLevels } from "@/lib/protocols/types";

type PoolName = Pick<LiveBucket, "provider" | "group" | "reservedFor">;

export interface Pool extends PoolName {
  /** As typed, for the whole of it. */
  limits: ProviderLimits;
  /** How much of the whole this is, from 0 to 1. */
  part: number;
}

/** What a call takes of a provider's buckets. The last is the one figure that OpenAI counts. */
export type Amounts = [requests: number, inputTokens: number, outputTokens: number, tokens: number];

/** A tenant's way into some pools, as JSON for the scripts. */
export interface EncodedShare {
  /** The name of its clock, its lane and its weight. */
  own: string;
  pools: string;
}

/** A call's claim on a provider's capacity. */
export interface Claim {
  share: EncodedShare;
  amounts: Amounts;
}

/** What one answer says of a provider's limits. */
export interface Lesson {
  share: EncodedShare;
  levels: ProviderLevels;
  ageMs: number;
  /** From the verdict that admitted the call. */
  stamp: number;
  /** How long a 429 asks to be left alone; zero for any other answer. */
  blockMs: number;
}

const nameOf = ({ provider, group, reservedFor }: PoolName): string =>
  JSON.stringify([provider, group, reservedFor]);

export function poolNamed(name: string): PoolName {
  const [provider, group, reservedFor] = JSON.parse(name) as [string, string | null, string | null];
  return { provider, group, reservedFor };
}

/** Done once per tenant and route. The pool of the model or its group comes last. */
export function encodeShare(tenant: string, lane: Lane, weight: number, pools: Pool[]): EncodedShare {
  return {
    own: JSON.stringify([`${lane}:${tenant}`, lane, weight]),
    pools: JSON.stringify(
      pools.map((pool) => ({
        name: nameOf(pool),
        whole: nameOf({ ...pool, reservedFor: null }),
        part: pool.part,
        limits: PROVIDER_LIMIT_NAMES.map((name) => pool.limits[name] ?? 0),
      })),
    ),
  };
}

/** So that what many parts of a message have in common is sent once. Counts from 1, as Lua does. */
export function placeIn<Item>(list: Map<Item, number>, item: Item): number {
  let place = list.get(item);
  if (!place) list.set(item, (place = list.size + 1));
  return place;
}

/** The members of a message that the scripts' `readShares` takes. */
export function listShares(shares: Iterable<EncodedShare>): string {
  const pools = new Map<string, number>();
  const listed = Array.from(shares, (share) => `[${share.own},${placeIn(pools, share.pools)}]`);
  return `"shares":[${listed}],"pools":[${[...pools.keys()]}]`;
}

function encodeLesson({ levels, ageMs, stamp, blockMs }: Lesson, share: number): string {
  const buckets = PROVIDER_LIMIT_NAMES.map((name) => levels[name as keyof ProviderLevels]);
  const [limits, remaining] = (["limit", "remaining"] as const).map((part) =>
    buckets.map((each) => each?.[part] ?? 0),
  );
  return JSON.stringify({ share, limits, remaining, ageMs, stamp, blockMs });
}

/** What one parcel has to tell the pools: corrections, summed by share, and lessons. */
export class ShareNotes {
  private readonly corrections = new Map<EncodedShare, { taken: Amounts; used: Amounts }>();
  readonly lessons: Lesson[] = [];

  correct({ share, amounts }: Claim, used: Amounts): void {
    let sums = this.corrections.get(share);
    if (!sums) this.corrections.set(share, (sums = { taken: [0, 0, 0, 0], used: [0, 0, 0, 0] }));
    for (let kind = 0; kind < amounts.length; kind++) {
      sums.taken[kind]! += amounts[kind]!;
      sums.used[kind]! += used[kind]!;
    }
  }

  encode(): string {
    const shares = new Map<EncodedShare, number>();
    const corrections = Array.from(this.corrections, ([share, sums]) => [
      placeIn(shares, share),
      sums.taken,
      sums.used,
    ]);
    const lessons = this.lessons.map((lesson) => encodeLesson(lesson, placeIn(shares, lesson.share)));
    return `{"corrections":${JSON.stringify(corrections)},"lessons":[${lessons}],${listShares(shares.keys())}}`;
  }
}
