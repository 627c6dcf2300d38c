import type { IncomingHttpHeaders } from "node:http";
import type { Ailment } from "@/lib/core/capacity";
import { cleanText } from "@/lib/core/text";
import { SECOND_MS } from "@/lib/core/time";
import type { Dialect, ErrorBody, Metering } from "@/lib/protocols/types";
import type { Interruption } from "./attempt";
import { showsWork } from "./bill";
import type { Outcome } from "./relay";
import type { Upstream } from "./upstreams";

/** What is wrong with the route, as opposed to the request. Another route may then serve the call. */
export type Fault = Ailment | "rate_limited" | "unfit";

/** What the client is told when a call does not end well. */
export interface Failure {
  status: number;
  error: ErrorBody;
  retryAfterMs?: number;
  /** Stated where the SDKs would guess wrong from the status. */
  shouldRetry?: boolean;
  /** For the operator alone, with secrets removed. */
  cause?: string;
  fault?: Fault;
  /** A 403, which may be about this model alone. */
  forbidden?: true;
}

const ours = (status: number, code: string, message: string, shouldRetry?: boolean): Failure => ({
  status,
  error: { code, message },
  shouldRetry,
});

const INTERRUPTED: Record<Interruption, Failure> = {
  timeout: ours(504, "provider_timeout", "The provider took too long to answer."),
  broken: ours(502, "provider_disconnected", "The provider's answer broke off before its end."),
  too_large: ours(
    502,
    "answer_too_large",
    "The provider's answer is larger than the gateway accepts.",
    false,
  ),
  client_left: ours(499, "client_left", "The client left."),
  stopping: ours(503, "gateway_stopped", "The gateway had to stop before the answer was complete."),
};
const UNREACHABLE = ours(502, "provider_unreachable", "The provider could not be reached.");
const REDIRECTED = ours(502, "provider_redirected", "The provider answered with a redirect.", false);
const NOT_SIGNED_IN = ours(
  502,
  "provider_credential_refused",
  "The provider refused the gateway's own credential. Your key is fine; tell an admin.",
  false,
);
const EXHAUSTED = ours(
  503,
  "provider_exhausted",
  "The gateway's account at the provider is out of quota. Your credit is fine; tell an admin.",
  false,
);
const OWN_NOT_SIGNED_IN = ours(
  502,
  "provider_credential_refused",
  "The provider refused your own provider key. Replace it.",
  false,
);
const FORBIDDEN = ours(
  502,
  "provider_credential_refused",
  "The provider does not allow the gateway's own account this model or request. Your key is fine; tell an admin.",
  false,
);
const OWN_FORBIDDEN = ours(
  502,
  "provider_credential_refused",
  "The provider does not allow your own provider key this model or request. Check its permissions.",
  false,
);
const OWN_EXHAUSTED = ours(
  503,
  "provider_exhausted",
  "Your own account at the provider is out of quota.",
  false,
);

/** OpenAI names the shared account in its errors. */
const ACCOUNT_IDS = /\b(org-|proj_)[A-Za-z0-9]{8,}/g;

/** Local servers take any placeholder as a key, and hiding an "x" would garble the message. */
const SHORTEST_SECRET = 6;

/** A provider's words, without what would give away its account. */
export function scrubText(text: string, { credential, origin }: Upstream, maxLength: number): string {
  return cleanText(
    text
      .replaceAll(credential, credential.length < SHORTEST_SECRET ? credential : "[redacted]")
      .replaceAll(new URL(origin).host, "[provider]")
      .replace(ACCOUNT_IDS, "[account]"),
    maxLength,
  );
}

function scrub(error: ErrorBody, upstream: Upstream): ErrorBody {
  const clean = (text: string, maxLength: number): string => scrubText(text, upstream, maxLength);
  return {
    message: clean(error.message, 4000),
    code: error.code && clean(error.code, 100),
    type: error.type && clean(error.type, 100),
    param: error.param && clean(error.param, 200),
  };
}

function retryAfterMsOf(headers: IncomingHttpHeaders): number | undefined {
  const stated = String(headers["retry-after"]);
  const candidates = [
    Number(headers["retry-after-ms"]),
    Number(stated) * SECOND_MS,
    Date.parse(stated) - Date.now(),
  ];
  return candidates.find((waitMs) => Number.isFinite(waitMs) && waitMs >= 0);
}

function faultOf(status: number, message: string): Fault | undefined {
  // OpenAI's 429 for one call that is larger than its whole bucket says nothing of how full that is.
  if (status === 429) return /request too large/i.test(message) ? "unfit" : "rate_limited";
  if (status === 404) return "unfit";
  return status >= 500 || status === 408 ? "failing" : undefined;
}

function exhausted(upstream: Upstream, cause: string): Failure {
  return { ...(upstream.own ? OWN_EXHAUSTED : EXHAUSTED), fault: "exhausted", cause };
}

function refusedBy(outcome: Outcome, status: number, dialect: Dialect, upstream: Upstream): Failure {
  if (status < 400) return { ...REDIRECTED, fault: "failing", cause: `It answered ${status}, a redirect` };
  const error = dialect.readError(outcome.rest);
  const cause = `It answered ${status}: ${error ? scrub(error, upstream).message : "no message"}`;
  // Passed on, these would blame the tenant's key or credit.
  if (status === 403 && error?.credentialRefused === undefined) {
    const fault = error?.code === "model_not_found" ? "unfit" : "credential_refused";
    return { ...(upstream.own ? OWN_FORBIDDEN : FORBIDDEN), fault, forbidden: true, cause };
  }
  if (error?.credentialRefused ?? (status === 401 || status === 407))
    return { ...(upstream.own ? OWN_NOT_SIGNED_IN : NOT_SIGNED_IN), fault: "credential_refused", cause };
  if (error?.exhausted || status === 402) return exhausted(upstream, cause);
  const advice = outcome.headers["x-should-retry"];
  return {
    status: status > 599 ? 502 : status,
    fault: faultOf(status, error?.message ?? ""),
    error: error
      ? scrub(error, upstream)
      : { code: "provider_error", message: `The provider answered ${status}.` },
    retryAfterMs: retryAfterMsOf(outcome.headers) ?? error?.retryAfterMs,
    shouldRetry: advice === "true" || advice === "false" ? advice === "true" : undefined,
  };
}

/** A stream of Responses opens with 200 before the provider has checked its quota, its limits or the prompt. */
function failedWithin(metering: Metering, sent: ErrorBody, dialect: Dialect, upstream: Upstream): Failure {
  const status = dialect.statusOf(sent);
  const error = scrub(sent, upstream);
  if (status === 402) return exhausted(upstream, `Its answer held an error: ${error.message}`);
  // A call that is rate limited gives back all that it took of the route.
  const fault = status === 429 && showsWork(metering) ? "failing" : faultOf(status, error.message);
  return { status, error, fault };
}

/** Null when the answer is whole. */
export function failureOf(outcome: Outcome, dialect: Dialect, upstream: Upstream): Failure | null {
  const { status, metering, interruption } = outcome;
  if (metering?.error) return failedWithin(metering, metering.error, dialect, upstream);
  if (metering?.complete) return null;
  if (status !== undefined && !metering) return refusedBy(outcome, status, dialect, upstream);
  if (status === undefined && interruption === "broken")
    return { ...UNREACHABLE, fault: "failing", cause: outcome.networkError };
  const cause = interruption ?? "broken";
  return { ...INTERRUPTED[cause], fault: cause === "broken" || cause === "timeout" ? "failing" : undefined };
}
