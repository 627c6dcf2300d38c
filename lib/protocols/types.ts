import type { Protocol, ProviderOptions, Vendor } from "@/lib/contracts/documents";
import type { CallFlag } from "@/lib/core/calls";
import type { ObjectName, ObjectReference } from "@/lib/core/objects";
import type { Needs, Usage } from "@/lib/core/usage";

/** A request, apart from its body. */
export interface Incoming {
  readonly method: string;
  /** Without the query, and still percent-encoded. */
  readonly path: string;
  /** Without the "?". */
  readonly query: string;
  /** `name` is in lower case. */
  header(name: string): string | undefined;
}

/** A path that takes a POST and is metered. */
export interface Endpoint {
  /** Kept with the call: "chat", "responses", "messages", "generateContent". */
  name: string;
  path: RegExp;
  /** Throws a Refusal for a request that is malformed or cannot be metered. */
  read(body: Buffer, incoming: Incoming): CallRequest;
}

/** All that the gateway knows of one protocol. */
export interface ProtocolSpec {
  name: Protocol;
  dialect: Dialect;
  endpoints: Endpoint[];
  /** Whether a request to a path that protocols share, such as /v1/models, comes from this one's SDK. */
  recognises(incoming: Incoming): boolean;
  /** The header that carries a provider's credential: its name and value. */
  signIn(credential: string, vendor: Vendor): [string, string];
  /** The header in which providers name their side of a call. */
  requestIdHeader: string;
}

/** What a request shows of its input, for the buckets' estimate and for the hold. */
export interface Prompt {
  /** UTF-8 bytes of the text that the model will read: messages, tools and schemas. Never media. */
  textBytes: number;
  /** At most what the provider adds around that text: roles, separators, tool preambles. */
  framingTokens: number;
  images: number;
  /** The body does not bound the input: PDFs, audio, hosted tools. */
  unbounded: boolean;
  /** PDFs, audio, video and stored input, whose tokens cannot be told from the body. Each makes it unbounded. */
  attachments: number;
  /** How many inputs the model reads one by one, if more than one. Each may fill the context window. */
  sequences?: number;
  /** The text that `textBytes` measures. Only for the close count, off the fast path. */
  texts(): string[];
  /** Lets go of what was parsed, and keeps the measures. `texts` then has the request read again. */
  shrink?(readAgain: () => Prompt): void;
}

export interface Dispatch {
  /** The provider's name for the model. */
  model: string;
  /** Per answer. Every cap in the request is lowered to it, and it is added if there is none. Null changes nothing. */
  outputCap: number | null;
  options: ProviderOptions;
  vendor: Vendor;
  /** Stands for the tenant and does not reveal it: 22 URL-safe characters, for keeping prompt caches apart. */
  cacheScope: string;
}

/** A client's request, read just far enough to meter it. */
export interface CallRequest {
  model: string;
  stream: boolean;
  prompt: Prompt;
  /** The largest output cap that the client stated, per answer. */
  outputCap: number | null;
  /** The endpoint takes no cap, so the model's maximum is held. */
  uncapped?: boolean;
  /** How many answers the request asks for. Zero where there is no output, as for embeddings. */
  answers: number;
  hostedTools: boolean;
  needs: Needs;
  /** Providers do not bill it, as for counting tokens. It takes a request from the buckets and nothing else. */
  free: boolean;
  /** The provider may answer before the work is done, and must then be asked for the usage later. */
  background: boolean;
  /** The provider is asked to keep the answer under its id. */
  stored?: boolean;
  /** The gateway refuses the call unless all are the tenant's own. */
  objects: ObjectReference[];
  /** The client's headers that the provider must see, as names and values in turn. */
  headers: string[];
  /** Cleaned and length-capped. */
  endUser: string | null;
  /** With any query, to follow the provider's base URL. */
  pathFor(dispatch: Dispatch): string;
  /** The client's own bytes, with only what `dispatch` demands changed. */
  bodyFor(dispatch: Dispatch): Buffer;
  /** Lets go of the body and all that was parsed from it. Only its measures and a begun meter work afterwards. */
  forget?(): void;
  /** For a 2xx answer of type text/event-stream. */
  meterStream(): StreamMeter;
  /** For any other 2xx answer; `body` may be cut short. */
  meterAnswer(body: Buffer): Metering;
  /** The content type of a stream that the meter relays as something other than events. */
  streamType?: string;
  /** For an endpoint whose errors in mid-stream are not shaped as its dialect's are. */
  errorFrame?(status: number, error: ErrorBody): string;
}

/** What an answer showed by the time it ended or broke off. */
export interface Metering {
  /** Null when the provider reported none. Zero is a report. */
  usage: Usage | null;
  /** False when more output followed the last report, so that `usage` is only a floor. */
  usageIsFinal: boolean;
  /** The provider's report as JSON text, length-capped. */
  rawUsage: string | null;
  /** The gateway adds "unpriced_usage" for whatever in `usage` has no price. */
  flags: CallFlag[];
  /** What the provider has stored, which now belongs to the tenant. */
  created: ObjectName[];
  /** For a whole answer that was translated: what the client gets in its place. */
  answer?: Buffer;
  /** A rough count of the output that was seen, for when usage is missing. */
  seenOutputTokens: number;
  /** The provider reached the proper end of its answer. So has a background call that is merely queued. */
  complete: boolean;
  /** That end came early, because the client cancelled the background response. */
  cancelled?: boolean;
  /** An error that the provider sent inside a 2xx answer. It is withheld from the relayed bytes. */
  error: ErrorBody | null;
}

export interface StreamMeter {
  /**
   * Takes bytes from the provider and returns the whole frames to relay now, if any. It withholds
   * the frame that ends the answer. Throws when one frame outgrows the limit.
   */
  push(chunk: Buffer): Buffer | null;
  /** True once the ending or an error frame has come, so nothing more need be read. */
  readonly ended: boolean;
  /** What the provider has stored so far. It only grows, and is there before `push` returns the frame that names it. */
  readonly created?: readonly ObjectName[];
  /** `tail` is what was withheld, to be sent once the call is settled. `cleanly` is false after a broken connection. */
  finish(cleanly: boolean): { metering: Metering; tail: Buffer };
}

export interface ErrorBody {
  message: string;
  code: string | null;
  type?: string;
  param?: string;
}

export interface ProviderError extends ErrorBody {
  /** The provider account is out of money or quota, so trying again cannot help. */
  exhausted: boolean;
  /** Whether the provider refused the gateway's credential, where its status would mislead. */
  credentialRefused?: boolean;
  /** Where the protocol puts it in the body. */
  retryAfterMs?: number;
}

export interface BucketLevel {
  limit: number;
  remaining: number;
  /** Until the bucket is full again. */
  resetMs: number;
}

/** The tightest bucket of each kind that binds the caller. */
export interface Levels {
  requests?: BucketLevel;
  inputTokens?: BucketLevel;
  outputTokens?: BucketLevel;
}

export type ProviderLevels = Partial<
  Record<"rpm" | "inputTpm" | "outputTpm" | "tpm", { limit: number; remaining: number }>
>;

export interface ListedModel {
  id: string;
  createdAtMs: number;
  maxOutputTokens: number;
  contextWindow: number;
}

/** How one protocol writes what Sluice itself has to say. */
export interface Dialect {
  errorBody(status: number, error: ErrorBody, retryAfterMs?: number): string;
  /** An error in the middle of a stream. */
  errorFrame(status: number, error: ErrorBody): string;
  /** Appends names and values, in turn, to a flat header list. */
  addLevelHeaders(headers: string[], levels: Levels): void;
  /** What a provider's rate-limit headers say of its per-minute buckets. */
  readLevels(headers: Record<string, string | string[] | undefined>): ProviderLevels;
  modelList(models: ListedModel[]): string;
  model(model: ListedModel): string;
  /** Null when the body is not an error in this protocol. */
  readError(body: Buffer): ProviderError | null;
  /** What an error inside a 2xx answer amounts to: 402 for an account that is out of quota, 502 if nothing is known. */
  statusOf(error: ErrorBody & Partial<ProviderError>): number;
}
