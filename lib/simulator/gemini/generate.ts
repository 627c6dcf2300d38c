import { z } from "zod";
import { parseRequest, type Failure } from "../failure";
import { newId } from "../store";
import { toolToCall, type Asked, type Output } from "../output";
import type { Script } from "../script";
import { THOUGHT, THOUGHT_SIGNATURE, thoughtAndOutput } from "../thought";
import type { Answer, SimulatedRequest, Stream } from "../types";
import { contentSchema, fields, list, tokensOf } from "./contents";
import { errorBody } from "./errors";

const anything = z.unknown().optional();
const declaration = fields({ name: z.string(), parameters: anything, parametersJsonSchema: anything });

const requestSchema = fields({
  contents: list(contentSchema),
  systemInstruction: contentSchema.nullish(),
  tools: list(fields({ functionDeclarations: list(declaration).default([]) })).nullish(),
  toolConfig: fields({
    functionCallingConfig: fields({
      mode: z.string().optional(),
      allowedFunctionNames: z.array(z.string()).optional(),
    }).nullish(),
  }).nullish(),
  generationConfig: fields({
    maxOutputTokens: z.int().min(1).nullish(),
    candidateCount: z.int().min(1).max(8).nullish(),
    responseMimeType: z.string().nullish(),
    responseSchema: anything,
    responseJsonSchema: anything,
    thinkingConfig: fields({
      includeThoughts: z.boolean().nullish(),
      thinkingBudget: z.int().nullish(),
    }).nullish(),
  }).nullish(),
  serviceTier: z.string().max(64).nullish(),
});

type GenerateRequest = z.output<typeof requestSchema>;

const countSchema = fields({
  contents: list(contentSchema).default([]),
  generateContentRequest: requestSchema.optional(),
});

export function countTokens({ body }: SimulatedRequest): Answer {
  const { contents, generateContentRequest: whole } = parseRequest(countSchema, body);
  const totalTokens = tokensOf(whole ? [whole.systemInstruction, ...whole.contents] : contents);
  return { body: () => ({ totalTokens }) };
}

export function generate({ body, script, query, params: [model = "", method] }: SimulatedRequest): Answer {
  const request = parseRequest(requestSchema, body);
  const generation = new Generation(request, script, model.slice(0, 256), query.get("alt") === "sse");
  const stream = method === "streamGenerateContent" ? generation : undefined;
  return { work: generation, body: () => generation.whole(), stream };
}

function askedBy(
  { contents, tools, toolConfig, generationConfig: config }: GenerateRequest,
  script: Script,
): Asked {
  const calling = toolConfig?.functionCallingConfig;
  const mode = calling?.mode?.toLowerCase().replace("any", "required");
  const name = mode === "required" && calling?.allowedFunctionNames?.[0];
  const json = config?.responseMimeType === "application/json";
  return {
    script,
    cap: config?.maxOutputTokens,
    answers: config?.candidateCount ?? 1,
    tool: toolToCall(
      tools
        ?.flatMap((tool) => tool.functionDeclarations)
        .map((each) => ({ name: each.name, parameters: each.parameters ?? each.parametersJsonSchema })),
      name ? { name } : mode,
      contents.at(-1)?.parts.some((part) => part.functionResponse) ?? false,
    ),
    schema: json ? (config.responseSchema ?? config.responseJsonSchema ?? {}) : undefined,
  };
}

/** One answer, worked out in advance. */
class Generation implements Stream {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly tokens: number;
  readonly contentType: string | undefined;
  private readonly output: Output;
  private readonly thoughtTokens: number;
  private readonly answers: number;
  private readonly id = newId("");
  private frames = 0;

  constructor(
    private readonly request: GenerateRequest,
    private readonly script: Script,
    private readonly model: string,
    private readonly events: boolean,
  ) {
    const thinking = request.generationConfig?.thinkingConfig;
    const thinks = thinking != null && thinking.thinkingBudget !== 0;
    ({ output: this.output, thoughtTokens: this.thoughtTokens } = thoughtAndOutput(
      askedBy(request, script),
      thinks,
    ));
    // Gemini sends the call of a function in one piece.
    this.tokens = this.output.toolName ? 0 : this.output.tokens;
    this.answers = request.generationConfig?.candidateCount ?? 1;
    this.inputTokens = tokensOf([request.systemInstruction, ...request.contents]);
    this.outputTokens = (this.thoughtTokens + this.output.tokens) * this.answers;
    this.contentType = events ? undefined : "application/json";
  }

  whole(): object {
    return this.lastChunk([...this.thoughts(), this.lastPart(this.output.text)]);
  }

  opening(): string {
    const thoughts = this.thoughts();
    return thoughts.length > 0 ? this.frame(this.chunk({ content: contentOf(thoughts) }, this.usage(0))) : "";
  }

  token(position: number): string {
    const content = contentOf([{ text: this.output.token(position) }]);
    return this.frame(this.chunk({ content }, this.usage(position + 1)));
  }

  closing(): string {
    return this.frame(this.lastChunk([this.lastPart("")])) + (this.events ? "" : "]");
  }

  /** Among events, Gemini sends it bare. */
  error(failure: Failure): string {
    return this.events ? JSON.stringify(errorBody(failure), null, 2) : `${this.frame(errorBody(failure))}]`;
  }

  private frame(chunk: object): string {
    const json = JSON.stringify(chunk);
    if (this.events) return `data: ${json}\r\n\r\n`;
    return `${this.frames++ === 0 ? "[" : ",\r\n"}${json}`;
  }

  private thoughts(): object[] {
    const shown = this.thoughtTokens && this.request.generationConfig?.thinkingConfig?.includeThoughts;
    return shown ? [{ text: THOUGHT, thought: true }] : [];
  }

  private lastPart(text: string): object {
    const { toolName: name, cutShort } = this.output;
    if (!name || cutShort) return { text: name ? "" : text };
    const args: unknown = JSON.parse(this.output.text);
    return { functionCall: { name, args }, thoughtSignature: THOUGHT_SIGNATURE };
  }

  private lastChunk(parts: object[]): object {
    const { webSearches = 0, usage } = this.script;
    const webSearchQueries = Array.from({ length: webSearches }, (_, index) => `query ${index + 1}`);
    const candidate = {
      content: contentOf(parts),
      finishReason: this.output.cutShort ? "MAX_TOKENS" : "STOP",
      groundingMetadata: webSearches ? { webSearchQueries } : undefined,
    };
    return this.chunk(candidate, usage ?? this.usage(this.output.tokens));
  }

  private chunk(candidate: object, usageMetadata: object | undefined): object {
    const candidates = Array.from({ length: this.answers }, (_, index) => ({ ...candidate, index }));
    return { candidates, usageMetadata, modelVersion: this.model, responseId: this.id };
  }

  /** The running total after `tokens` of each answer. A script's own usage comes only at the end. */
  private usage(tokens: number): object | undefined {
    if (this.script.usage !== undefined) return undefined;
    return {
      promptTokenCount: this.inputTokens,
      candidatesTokenCount: tokens * this.answers || undefined,
      thoughtsTokenCount: this.thoughtTokens * this.answers || undefined,
      totalTokenCount: this.inputTokens + (tokens + this.thoughtTokens) * this.answers,
      serviceTier: this.script.serviceTier ?? this.request.serviceTier ?? "standard",
    };
  }
}

function contentOf(parts: object[]): object {
  return { parts, role: "model" };
}
