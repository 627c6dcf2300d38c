import { tenantMark, withMark } from "@/lib/core/ids";
import { OwnedRefusal, type Refusal } from "@/lib/core/refusals";
import { cleanText } from "@/lib/core/text";
import { MINUTE_MS, startOfSpan } from "@/lib/core/time";
import type { RefusalSample, RefusalTally } from "@/lib/usage/settled-call";
import type { Call } from "./call";
import { END_USER, LONGEST_END_USER } from "./labels";

/** In a minute, for one tenant and code: the first few, and then only keys and limits that are not yet among them. */
export const SAMPLED = { first: 5, most: 20 };
const LONGEST_NAME = 128;
const LONGEST_MESSAGE = 500;
/** A key or token that a client put in the wrong field. */
const SECRET = /\b(?:sk-|sluice-api-|AIza)[\w-]{16,}|\beyJ[\w-]+\.[\w.-]+/g;

interface Count {
  tally: RefusalTally;
  mark?: string;
  sampled: string[];
  fresh: RefusalSample[];
}

function kept(text: string | undefined, maxLength: number): string | undefined {
  return text && cleanText(text, maxLength).replace(SECRET, "[secret]");
}

function sampleOf(call: Call, keyId: string | undefined, { message, details }: Refusal): RefusalSample {
  const endUser = call.order?.labels.endUser ?? call.claims?.endUser ?? call.client.header(END_USER);
  return {
    id: call.id,
    keyId,
    model: kept(call.order?.request.model, LONGEST_NAME),
    endUser: kept(endUser, LONGEST_END_USER),
    message: kept(message, LONGEST_MESSAGE)!,
    param: kept(details.param, LONGEST_NAME),
    retryMs: details.retryAfterMs && Math.round(Date.now() + details.retryAfterMs),
  };
}

/** Counts refusals by tenant, minute and code, so that a flood of them is a few numbers and a few samples. */
export class RefusalCounter {
  private minuteMs = 0;
  private readonly counts = new Map<string, Count>();
  private readonly changed = new Set<Count>();

  constructor(private readonly gatewayId: string) {}

  /** A refusal that an observed tenant was spared. */
  countWouldBe(tenantId: string, code: string): void {
    this.add(this.countOf(tenantId, code, true));
  }

  /** Marks the call's id with its tenant, if that is known. Unless `counted`, it does no more. */
  note(call: Call, refusal: Refusal, counted: boolean): void {
    const owner = refusal instanceof OwnedRefusal ? refusal.owner : undefined;
    const tenantId = owner?.tenantId ?? call.caller?.tenant.id;
    if (!tenantId) return;
    const count = this.countOf(tenantId, refusal.code, false);
    // A call that has made an attempt may be booked under the id that it has.
    if (!call.order?.retries) call.id = withMark(call.id, (count.mark ??= tenantMark(tenantId)));
    if (!counted) return;
    this.add(count);
    const { sampled } = count;
    if (sampled.length >= SAMPLED.most) return;
    const keyId = owner?.keyId ?? call.caller?.key.id;
    const cause = `${keyId} ${refusal.details.param?.slice(0, LONGEST_NAME)}`;
    if (sampled.length >= SAMPLED.first && sampled.includes(cause)) return;
    sampled.push(cause);
    count.fresh.push(sampleOf(call, keyId, refusal));
  }

  /** The running counts that have changed since the last time, each with the samples taken since. */
  takeChanged(): RefusalTally[] {
    const changed = [...this.changed].map(({ tally, fresh }) => ({ ...tally, samples: fresh.splice(0) }));
    this.changed.clear();
    return changed;
  }

  private add(count: Count): void {
    count.tally.count++;
    this.changed.add(count);
  }

  private countOf(tenantId: string, code: string, observed: boolean): Count {
    const minuteMs = startOfSpan(Date.now(), MINUTE_MS);
    if (minuteMs > this.minuteMs) {
      this.minuteMs = minuteMs;
      this.counts.clear();
    }
    const name = `${code} ${observed} ${tenantId}`;
    let count = this.counts.get(name);
    if (!count) {
      const tally = {
        tenantId,
        minuteMs: this.minuteMs,
        code,
        observed,
        gatewayId: this.gatewayId,
        count: 0,
      };
      count = { tally, sampled: [], fresh: [] };
      this.counts.set(name, count);
    }
    return count;
  }
}
