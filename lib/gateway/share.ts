import { encodeShare, type Amounts, type Claim, type EncodedShare, type Pool } from "@/lib/admission/shares";
import type { PublishedProvider } from "@/lib/contracts/documents";
import type { Lane } from "@/lib/core/calls";
import { inputTokens, outputTokens, type Tokens } from "@/lib/core/usage";
import type { Caller } from "./caller";

const FIRST_OUTPUT_FRACTION = 0.1;
const AVERAGING = 0.1;

export const NOTHING_USED: Amounts = [0, 0, 0, 0];

/** A tenant's way into the capacity behind one route, counted as that vendor counts. */
export class Share {
  /** The pool whose limits the provider's headers describe. */
  readonly pool: string;
  readonly typedTpm: number;
  private readonly encoded: Partial<Record<Lane, EncodedShare>> = {};
  private usualOutputTokens: number | undefined;

  constructor(
    private readonly caller: Caller,
    private readonly provider: PublishedProvider,
    private readonly pools: Pool[],
  ) {
    this.pool = `${provider.id} ${pools.at(-1)!.group}`;
    this.typedTpm = Math.min(...pools.map(({ limits, part }) => (limits.tpm ?? Infinity) * part));
  }

  /** Reserving the whole cap would leave most of the output limit idle. OpenAI's one bucket does count the cap. */
  claim(lane: Lane, input: number, cap: number): Claim {
    const { tenant, terms } = this.caller;
    const share = (this.encoded[lane] ??= encodeShare(tenant.id, lane, terms.weight, this.pools));
    const output = Math.ceil(Math.min(cap, this.usualOutputTokens ?? cap * FIRST_OUTPUT_FRACTION));
    return { share, amounts: [1, input, output, Math.max(input, cap)] };
  }

  /** What a call that the provider served took in the end. */
  used(claim: Claim, tokens: Tokens): Amounts {
    const output = outputTokens(tokens);
    const usual = this.usualOutputTokens ?? output;
    if (output > 0) this.usualOutputTokens = usual + AVERAGING * (output - usual);
    const uncounted = this.provider.vendor === "anthropic" ? tokens.cacheRead : 0;
    return [1, inputTokens(tokens) - uncounted, output, claim.amounts[3]];
  }
}

/** The part that is reserved for the tenant, if any, and then the part that all share. */
export function sharesOf(caller: Caller, provider: PublishedProvider, providerModel: string): Share[] {
  const { id, limits, groups, reserved } = provider;
  const group = groups.find(({ models }) => models.includes(providerModel));
  const wholes = [
    ...(Object.keys(limits).length > 0 ? [{ group: null, limits }] : []),
    { group: group?.name ?? providerModel, limits: group?.limits ?? {} },
  ];
  const shareOf = (reservedFor: string | null, percent: number): Share =>
    new Share(
      caller,
      provider,
      wholes.map((whole) => ({ ...whole, provider: id, reservedFor, part: percent / 100 })),
    );
  return [
    ...reserved
      .filter(({ tenant }) => tenant === caller.tenant.id)
      .map(({ tenant, percent }) => shareOf(tenant, percent)),
    shareOf(
      null,
      reserved.reduce((rest, { percent }) => rest - percent, 100),
    ),
  ];
}
