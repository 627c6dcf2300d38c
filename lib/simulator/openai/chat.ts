import { z } from "zod";
import { Failure, parseRequest } from "../failure";
import { toolToCall, Output, tokensIn, type Asked } from "../output";
import type { Script } from "../script";
import type { Answer, SimulatedRequest, Stream } from "../types";
import { errorBody } from "./errors";
import { newId } from "../store";
import { formatSchema, servedTier, usageReport } from "./generation";

const cap = z.int().min(1).nullish();
const content = z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish();
const tool = z.object({
  function: z.object({ name: z.string(), parameters: z.unknown().optional() }).optional(),
});

const requestSchema = z.object({
  model: z.string().max(256),
  messages: z.array(z.object({ role: z.string(), content })).min(1),
  max_tokens: cap,
  max_completion_tokens: cap,
  n: z.int().min(1).max(128).nullish(),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  service_tier: z.string().max(64).nullish(),
  tools: z.array(tool).nullish(),
  tool_choice: z.union([z.string(), tool]).nullish(),
  response_format: z
    .object({ type: z.string(), json_schema: z.object({ schema: z.unknown().optional() }).optional() })
    .nullish(),
});

type ChatRequest = z.infer<typeof requestSchema>;

export function answerChat({ body, script }: SimulatedRequest): Answer {
  const request = parseRequest(requestSchema, body);
  if (request.stream_options && !request.stream) {
    throw new Failure(400, "invalid_value", "stream_options is only allowed when stream is true.");
  }
  const chat = new Chat(request, script);
  return { work: chat, body: () => chat.whole(), stream: request.stream ? chat : undefined };
}

function askedBy(request: ChatRequest, script: Script): Asked {
  const { tools, tool_choice: choice, response_format: format } = request;
  return {
    script,
    cap: request.max_completion_tokens ?? request.max_tokens,
    answers: request.n ?? 1,
    tool: toolToCall(
      tools?.flatMap((each) => each.function ?? []),
      typeof choice === "string" ? choice : choice?.function,
      request.messages.at(-1)?.role === "tool",
    ),
    schema: formatSchema(format?.type, format?.json_schema?.schema),
  };
}

const frame = (chunk: object): string => `data: ${JSON.stringify(chunk)}\n\n`;

/** One chat completion, worked out in advance. */
class Chat implements Stream {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly tokens: number;
  readonly cap: Asked["cap"];
  private readonly output: Output;
  private readonly indexes: number[];
  private readonly finishReason: string;
  private readonly id = newId("chatcmpl-");
  private readonly created = Math.floor(Date.now() / 1000);

  constructor(
    private readonly request: ChatRequest,
    private readonly script: Script,
  ) {
    const asked = askedBy(request, script);
    this.cap = asked.cap;
    this.output = new Output(asked);
    this.tokens = this.output.tokens;
    this.indexes = Array.from({ length: request.n ?? 1 }, (_, index) => index);
    this.finishReason = this.output.cutShort ? "length" : this.output.toolName ? "tool_calls" : "stop";
    this.inputTokens = tokensIn(
      request.messages.flatMap(({ content }) =>
        Array.isArray(content) ? content.map((part) => part.text) : content,
      ),
    );
    this.outputTokens = this.tokens * this.indexes.length;
  }

  whole(): object {
    const message = this.message(this.output.text);
    const choices = this.indexes.map((index) => ({
      index,
      message,
      logprobs: null,
      finish_reason: this.finishReason,
    }));
    return this.envelope("chat.completion", choices, this.usage());
  }

  opening(): string {
    return this.frames(this.message("", 0), null);
  }

  token(position: number): string {
    const text = this.output.token(position);
    const toolCalls = [{ index: 0, function: { arguments: text } }];
    return this.frames(this.output.toolName ? { tool_calls: toolCalls } : { content: text }, null);
  }

  closing(): string {
    const usage = this.request.stream_options?.include_usage && this.usage();
    const usageFrame = usage ? frame(this.envelope("chat.completion.chunk", [], usage)) : "";
    return `${this.frames({}, this.finishReason)}${usageFrame}data: [DONE]\n\n`;
  }

  error(failure: Failure): string {
    return frame(errorBody(failure));
  }

  private message(text: string, index?: number): object {
    const name = this.output.toolName;
    if (!name) return { role: "assistant", content: text, refusal: null };
    const call = { index, id: newId("call_"), type: "function", function: { name, arguments: text } };
    return { role: "assistant", content: null, refusal: null, tool_calls: [call] };
  }

  private frames(delta: object, finishReason: string | null): string {
    const usage = this.request.stream_options?.include_usage ? null : undefined;
    const choices = this.indexes.map((index) => ({
      index,
      delta,
      logprobs: null,
      finish_reason: finishReason,
    }));
    return choices.map((choice) => frame(this.envelope("chat.completion.chunk", [choice], usage))).join("");
  }

  private envelope(object: string, choices: object[], usage: object | null | undefined): object {
    const { id, created, request } = this;
    const tier = servedTier(request.service_tier, this.script);
    return { id, object, created, model: request.model, service_tier: tier, choices, usage };
  }

  private usage(): object | undefined {
    return usageReport(this.script, {
      prompt_tokens: this.inputTokens,
      completion_tokens: this.outputTokens,
    });
  }
}
