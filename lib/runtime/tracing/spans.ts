import {
  createTraceState,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
  type Attributes,
  type Context,
  type Span,
  type Tracer,
} from "@opentelemetry/api";
import type { Vendor } from "@/lib/contracts/documents";
import { formatDecimal } from "@/lib/core/money";
import { REFUSAL_STATUS } from "@/lib/core/refusals";
import { SECOND_MS } from "@/lib/core/time";
import { inputTokens, outputTokens, type Tokens } from "@/lib/core/usage";
import type { Call } from "@/lib/gateway/call";
import type { Step } from "@/lib/gateway/trail";
import type { Incoming } from "@/lib/protocols/types";

const TRACEPARENT = /^(?!ff)[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(?:$|(?<!^00.*)-)/;

/** The conventions' words, where they have one and it is not ours. */
const OPERATIONS: Record<string, string> = {
  responses: "chat",
  messages: "chat",
  generateContent: "generate_content",
  streamGenerateContent: "generate_content",
  embedContent: "embeddings",
  batchEmbedContents: "embeddings",
};
const PROVIDERS: Partial<Record<Vendor, string>> = { azure: "azure.ai.openai", google: "gcp.gemini" };

const operationOf = (endpoint: string): string => OPERATIONS[endpoint] ?? endpoint;
const dollars = (nanos: string): string => formatDecimal(BigInt(nanos));

function parentOf(client: Incoming): Context {
  const [, traceId, spanId, flags] = TRACEPARENT.exec(client.header("traceparent") ?? "") ?? [];
  if (!traceId || !spanId || !flags) return ROOT_CONTEXT;
  const state = client.header("tracestate");
  return trace.setSpanContext(ROOT_CONTEXT, {
    traceId,
    spanId,
    traceFlags: parseInt(flags, 16),
    traceState: state ? createTraceState(state) : undefined,
    isRemote: true,
  });
}

function fail(span: Span, code: string | undefined): void {
  if (code) span.setAttribute("error.type", code).setStatus({ code: SpanStatusCode.ERROR });
}

/** Our classes do not overlap, but the conventions' totals include their parts. */
function usageOf(tokens: Tokens): Attributes {
  return {
    "gen_ai.usage.input_tokens": inputTokens(tokens),
    "gen_ai.usage.cache_read.input_tokens": tokens.cacheRead,
    "gen_ai.usage.cache_write.input_tokens": tokens.cacheWrite + tokens.cacheWriteLong,
    "gen_ai.usage.output_tokens": outputTokens(tokens),
    "gen_ai.usage.reasoning.output_tokens": tokens.reasoning,
  };
}

function startStep(tracer: Tracer, parent: Context, startMs: number, { fromMs, attempt }: Step): Span {
  const startTime = startMs + fromMs;
  if (!attempt) return tracer.startSpan("wait", { startTime }, parent);
  const { offer, cap, settled } = attempt;
  const { provider, providerModel } = offer;
  const { stream, firstByteMs, status } = settled;
  const operation = operationOf(settled.endpoint);
  const attributes = {
    "gen_ai.operation.name": operation,
    "gen_ai.provider.name": PROVIDERS[provider.vendor] ?? provider.vendor,
    "gen_ai.request.model": providerModel,
    "gen_ai.request.max_tokens": cap || undefined,
    "gen_ai.request.stream": stream,
    "gen_ai.response.time_to_first_chunk":
      stream && firstByteMs !== undefined ? (firstByteMs - fromMs) / SECOND_MS : undefined,
    ...((status === "ok" || settled.estimated || settled.cost !== "0") && usageOf(settled)),
    "http.response.status_code": settled.httpStatus,
    "sluice.provider": provider.id,
    "sluice.provider.request_id": settled.providerRequestId,
  };
  const options = { kind: SpanKind.CLIENT, startTime, attributes };
  const span = tracer.startSpan(`${operation} ${providerModel}`, options, parent);
  if (status === "failed") fail(span, settled.errorCode);
  return span;
}

/** Makes an ended call's spans from its recorded times. Usage is on the attempts alone, so that sums count it once. */
export function traceCall(tracer: Tracer, call: Call): void {
  const { startMs, order, settled, caller, refusalCode } = call;
  const endMs = startMs + call.elapsedMs;
  const operation = order && operationOf(order.endpoint);
  const name = [operation ?? call.client.method, settled?.model].join(" ").trim();
  const parent = parentOf(call.client);
  const span = tracer.startSpan(name, { kind: SpanKind.SERVER, startTime: startMs }, parent);
  if (!span.isRecording()) return;
  span.setAttributes({
    "gen_ai.operation.name": operation,
    "gen_ai.request.model": settled?.model,
    "http.request.method": call.client.method,
    "sluice.call.id": call.id,
    "sluice.call.status": call.status,
    "sluice.refusal": refusalCode,
    "sluice.tenant": caller?.tenant.id,
    "sluice.key.id": caller?.key.id,
    "sluice.cache": call.cache?.status,
    "sluice.charge": settled && dollars(settled.charge),
    "sluice.cost": settled && dollars(settled.cost),
  });
  // A server's span is not failed by a client's own fault.
  if (refusalCode && REFUSAL_STATUS[refusalCode] >= 500) fail(span, refusalCode);
  else if (settled?.status === "failed") fail(span, settled.errorCode);
  const within = trace.setSpan(parent, span);
  for (const step of call.trail!.steps) startStep(tracer, within, startMs, step).end(startMs + step.toMs);
  span.end(endMs);
}
