import type { PublishedProvider } from "@/lib/contracts/documents";
import { HOUR_MS, MINUTE_MS } from "@/lib/core/time";
import type { Upstream } from "@/lib/gateway/upstreams";

/** How far a provider's clock may be behind ours, when its batches are searched by time. */
export const CLOCK_SLACK_MS = 10 * MINUTE_MS;

/** The way to one provider. */
export interface Link {
  provider: PublishedProvider;
  upstream: Upstream;
  signal: AbortSignal;
}

/** Lines of one model and endpoint, to be sent as one of the provider's batches. */
export interface Submission {
  /** Sluice's id for it, by which `find` knows it. */
  tag: string;
  model: string;
  /** Where each line would go as a live call, after the base URL. */
  path: string;
  /** What such a call would send, as names and values in turn. */
  headers: string[];
  /** May be read more than once. A body is JSON, perhaps with line breaks. */
  lines(): AsyncIterable<{ id: string; body: Buffer }>;
}

/** Running batches that were made longer after a part are not waited for, or another program's could follow without end. */
export const SENT_WITHIN_MS = HOUR_MS;

/** A submission whose answer was lost. */
export interface Sought {
  tag: string;
  /** It was not sent before this. */
  sinceMs: number;
  lines: number;
  /** Whether a batch is known to be another submission's. */
  isTaken(handle: string): Promise<boolean>;
}

/** Without a handle, `unsure` says that a batch may yet turn out to be it. */
export interface Found {
  handle?: string;
  unsure?: boolean;
}

export interface Progress {
  ended: boolean;
  /** As far as the provider says. */
  answered: number;
  /** Why it turned the whole batch down, if it did. */
  failure?: string;
}

/** What a live call would have got. Lines that were cancelled or expired have none. */
export interface ProviderResult {
  id: string;
  status: number;
  body: Buffer;
  requestId?: string;
}

/** The provider answered, and said no. Any other error, which a 5xx is, leaves it unknown what it did. */
export class ProviderRefused extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** One vendor's batch API. Everything is streamed. A handle is whatever the API needs to name a batch. */
export interface ProviderBatchApi {
  /** Whether it serves a line that would go to `path`. */
  takes(path: string): boolean;
  mostLines: number;
  /** Of the lines' bodies, with room left for what is put around them. */
  mostBytes: number;
  /** How much of `mostLines` a line takes, where that is not always 1. */
  weightOf?(path: string, sequences: number): number;
  submit(link: Link, submission: Submission): Promise<string>;
  find(link: Link, sought: Sought): Promise<Found>;
  poll(link: Link, handle: string): Promise<Progress>;
  /** Once it has ended; in any order. */
  results(link: Link, handle: string): AsyncIterable<ProviderResult>;
  /** These two are safe to repeat. */
  cancel(link: Link, handle: string): Promise<void>;
  /** Deletes the prompts and answers that the provider keeps. */
  discard(link: Link, handle: string): Promise<void>;
}
