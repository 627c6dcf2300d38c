import { BYTES_PER_TOKEN, inputTokens, outputTokens, type Tokens } from "@/lib/core/usage";
import type { Script } from "@/lib/simulator/script";
import { MODELS, OUTPUT_CAP, type DemoModel } from "./catalog";
import type { PlannedCall } from "./traffic";

interface Wire {
  request(call: PlannedCall, prompt: string): { path: string; body: object };
  /** The provider's report of this usage. */
  usage(tokens: Tokens): Record<string, unknown>;
}

const said = (content: string): object[] => [{ role: "user", content }];

const WIRES: Record<DemoModel["endpoint"], Wire> = {
  chat: {
    request: ({ model, stream }, prompt) => ({
      path: "/v1/chat/completions",
      body: { model, stream, max_completion_tokens: OUTPUT_CAP, messages: said(prompt) },
    }),
    usage: (tokens) => ({
      prompt_tokens: inputTokens(tokens),
      completion_tokens: outputTokens(tokens),
      prompt_tokens_details: { cached_tokens: tokens.cacheRead },
      completion_tokens_details: { reasoning_tokens: tokens.reasoning },
    }),
  },
  embeddings: {
    request: ({ model }, input) => ({ path: "/v1/embeddings", body: { model, input, dimensions: 64 } }),
    usage: ({ input }) => ({ prompt_tokens: input }),
  },
  messages: {
    request: ({ model, stream }, prompt) => ({
      path: "/v1/messages",
      body: { model, stream, max_tokens: OUTPUT_CAP, messages: said(prompt) },
    }),
    usage: (tokens) => ({
      input_tokens: tokens.input,
      cache_read_input_tokens: tokens.cacheRead,
      cache_creation_input_tokens: tokens.cacheWrite,
      output_tokens: tokens.output,
    }),
  },
  generateContent: {
    request: ({ model, stream }, text) => ({
      path: `/v1beta/models/${model}:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`,
      body: {
        contents: [{ role: "user", parts: [{ text }] }],
        generationConfig: { maxOutputTokens: OUTPUT_CAP },
      },
    }),
    usage: (tokens) => ({
      promptTokenCount: inputTokens(tokens),
      cachedContentTokenCount: tokens.cacheRead,
      candidatesTokenCount: tokens.output,
      thoughtsTokenCount: tokens.reasoning,
      totalTokenCount: inputTokens(tokens) + outputTokens(tokens),
    }),
  },
};

/** Few, so that a long answer costs no more CPU than a short one. */
const FRAMES = 8;
const FILLER = "Words that stand in for a prompt. ";

export function usageReportOf({ model, tokens }: PlannedCall): Record<string, unknown> {
  return WIRES[MODELS[model].endpoint].usage(tokens);
}

/** In the model's own protocol, with the script that has the simulator answer as planned. */
export function requestOf(call: PlannedCall): { path: string; body: string } {
  const prompt = "".padEnd(inputTokens(call.tokens) * BYTES_PER_TOKEN, FILLER);
  const { path, body } = WIRES[MODELS[call.model].endpoint].request(call, prompt);
  const simulate: Script = {
    firstByteMs: call.firstByteMs,
    frameMs: Math.floor((call.latencyMs - call.firstByteMs) / FRAMES),
    outputTokens: FRAMES,
    usage: usageReportOf(call),
    // Any other status would have the gateway rest the provider, for every tenant.
    status: call.refused?.status === 400 ? 400 : undefined,
  };
  return { path, body: JSON.stringify({ ...body, simulate }) };
}
