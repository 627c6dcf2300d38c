import { z } from "zod";
import { parseRequest, type Failure } from "../failure";
import { newId } from "../store";
import { toolToCall, tokensIn, type Asked, type Output } from "../output";
import type { Script } from "../script";
import { THOUGHT, THOUGHT_SIGNATURE, thoughtAndOutput } from "../thought";
import type { Answer, SimulatedRequest, Stream } from "../types";
import { errorBody } from "./errors";

const blocks = z.union([
  z.string().transform((text) => [{ type: "text", text }]),
  z.array(z.object({ type: z.string(), text: z.string().optional() })),
]);
const format = z.object({ schema: z.unknown() }).nullish();

const promptSchema = z.object({
  model: z.string().max(256),
  system: blocks.nullish(),
  messages: z.array(z.object({ role: z.string(), content: blocks.optional() })).min(1),
});

const requestSchema = promptSchema.extend({
  max_tokens: z.int().min(0),
  stream: z.boolean().nullish(),
  tools: z.array(z.object({ name: z.string().optional(), input_schema: z.unknown().optional() })).nullish(),
  tool_choice: z.object({ type: z.string(), name: z.string().optional() }).nullish(),
  thinking: z.object({ type: z.string() }).nullish(),
  output_config: z.object({ format }).nullish(),
  output_format: format,
  speed: z.string().max(64).nullish(),
  inference_geo: z.string().max(64).nullish(),
});

type MessageRequest = z.infer<typeof requestSchema>;

function inputTokensOf({ system, messages }: z.infer<typeof promptSchema>): number {
  const all = [system ?? [], ...messages.map(({ content }) => content ?? [])].flat();
  return tokensIn(all.map(({ text }) => text));
}

export function countTokens({ body }: SimulatedRequest): Answer {
  const tokens = inputTokensOf(parseRequest(promptSchema, body));
  return { body: () => ({ input_tokens: tokens }) };
}

export function answerMessage({ body, script }: SimulatedRequest): Answer {
  const request = parseRequest(requestSchema, body);
  const message = new Message(request, script);
  return { work: message, body: () => message.whole(), stream: request.stream ? message : undefined };
}

function askedBy(request: MessageRequest, script: Script): Asked {
  const { tools, tool_choice: choice, messages } = request;
  return {
    script,
    cap: request.max_tokens,
    tool: toolToCall(
      tools?.flatMap(({ name, input_schema: parameters }) => (parameters ? { name, parameters } : [])),
      choice?.name ? choice : choice?.type.replace("any", "required"),
      messages.at(-1)?.content?.some(({ type }) => type === "tool_result") ?? false,
    ),
    schema: (request.output_config?.format ?? request.output_format)?.schema,
  };
}

const frame = (event: { type: string; [field: string]: unknown }): string =>
  `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;

/** One message, worked out in advance. */
class Message implements Stream {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly tokens: number;
  private readonly output: Output;
  private readonly thoughtTokens: number;
  /** Of the block that holds the output. */
  private readonly index: number;

  constructor(
    private readonly request: MessageRequest,
    private readonly script: Script,
  ) {
    const thinks = (request.thinking?.type ?? "disabled") !== "disabled";
    ({ output: this.output, thoughtTokens: this.thoughtTokens } = thoughtAndOutput(
      askedBy(request, script),
      thinks,
    ));
    this.tokens = this.output.tokens;
    this.index = this.thoughtTokens ? 1 : 0;
    this.inputTokens = inputTokensOf(request);
    this.outputTokens = this.thoughtTokens + this.tokens;
  }

  whole(): object {
    const thought = { type: "thinking", thinking: THOUGHT, signature: THOUGHT_SIGNATURE };
    const content = [this.thoughtTokens ? thought : [], this.tokens ? this.block(true) : []].flat();
    return { ...this.envelope(this.usage()), content, ...this.ending() };
  }

  opening(): string {
    const usage = this.usage();
    const notYet = { output_tokens_details: null, server_tool_use: null, iterations: null };
    const message = this.envelope(
      usage && { ...usage, ...notYet, output_tokens: Math.min(1, this.outputTokens) },
    );
    const start = { type: "content_block_start", index: this.index, content_block: this.block(false) };
    return [
      frame({ type: "message_start", message }),
      frame({ type: "ping" }),
      this.thoughtTokens ? thoughtFrames() : "",
      this.tokens ? frame(start) : "",
    ].join("");
  }

  token(position: number): string {
    const text = this.output.token(position);
    const delta = this.output.toolName
      ? { type: "input_json_delta", partial_json: text }
      : { type: "text_delta", text };
    return frame({ type: "content_block_delta", index: this.index, delta });
  }

  closing(): string {
    return [
      this.tokens ? frame({ type: "content_block_stop", index: this.index }) : "",
      frame({ type: "message_delta", delta: this.ending(), usage: this.usage() ?? {} }),
      frame({ type: "message_stop" }),
    ].join("");
  }

  error(failure: Failure): string {
    return frame(errorBody(failure));
  }

  /** With its output, or empty as a stream opens it. */
  private block(filled: boolean): object {
    const { toolName: name, text, cutShort } = this.output;
    if (!name) return { type: "text", text: filled ? text : "" };
    const input: unknown = filled && !cutShort ? JSON.parse(text) : {};
    return { type: "tool_use", id: newId("toolu_"), name, input };
  }

  private envelope(usage: object | undefined): object {
    const { model } = this.request;
    const empty = { content: [], stop_reason: null, stop_sequence: null };
    return { id: newId("msg_"), type: "message", role: "assistant", model, ...empty, usage };
  }

  private ending(): object {
    const { cutShort, toolName } = this.output;
    return { stop_reason: cutShort ? "max_tokens" : toolName ? "tool_use" : "end_turn", stop_sequence: null };
  }

  private usage(): Record<string, unknown> | undefined {
    const { usage, serviceTier = "standard", webSearches } = this.script;
    if (usage !== undefined) return usage ?? undefined;
    return {
      input_tokens: this.inputTokens,
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: 0,
      output_tokens: this.outputTokens,
      output_tokens_details: { thinking_tokens: this.thoughtTokens },
      server_tool_use: webSearches ? { web_search_requests: webSearches, web_fetch_requests: 0 } : null,
      service_tier: serviceTier,
      speed: this.request.speed ?? "standard",
      inference_geo: this.request.inference_geo ?? "global",
    };
  }
}

function thoughtFrames(): string {
  const delta = (fields: object): string => frame({ type: "content_block_delta", index: 0, delta: fields });
  return [
    frame({
      type: "content_block_start",
      index: 0,
      content_block: { type: "thinking", thinking: "", signature: "" },
    }),
    delta({ type: "thinking_delta", thinking: THOUGHT }),
    delta({ type: "signature_delta", signature: THOUGHT_SIGNATURE }),
    frame({ type: "content_block_stop", index: 0 }),
  ].join("");
}
