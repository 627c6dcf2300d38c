import type { Answer } from "../types";

export const KINDS = ["input", "cacheRead", "cacheWrite", "cacheWriteLong", "output", "webSearch"] as const;
export type Kind = (typeof KINDS)[number];
type Used = Record<Kind, number>;

function at(value: unknown, path: string): unknown {
  return path.split(".").reduce((parent, name) => (parent as Record<string, unknown> | null)?.[name], value);
}

/** Reads the simulator's own answer. One that reports no usage is billed for its work all the same. */
export function usedBy(answer: Answer): { model: string | undefined; used: Used } {
  const body = answer.body();
  const count = (...paths: string[]): number =>
    paths.reduce((sum, path) => sum + Number(at(body, path) ?? 0), 0);
  const model = (at(body, "model") ?? at(body, "modelVersion")) as string | undefined;
  const used = { input: 0, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0, webSearch: 0 };
  used.webSearch = count("usage.server_tool_use.web_search_requests", "tool_usage.web_search.num_requests");

  if (at(body, "usageMetadata")) {
    used.cacheRead = count("usageMetadata.cachedContentTokenCount");
    used.input = count("usageMetadata.promptTokenCount") - used.cacheRead;
    used.output = count("usageMetadata.candidatesTokenCount", "usageMetadata.thoughtsTokenCount");
  } else if (!at(body, "usage")) {
    used.input = answer.work!.inputTokens;
    used.output = answer.work!.outputTokens;
  } else if (at(body, "type") === "message") {
    used.input = count("usage.input_tokens");
    used.cacheRead = count("usage.cache_read_input_tokens");
    used.cacheWriteLong = count("usage.cache_creation.ephemeral_1h_input_tokens");
    used.cacheWrite = count("usage.cache_creation_input_tokens") - used.cacheWriteLong;
    used.output = count("usage.output_tokens");
  } else {
    const detail = (name: string): number =>
      count(`usage.prompt_tokens_details.${name}`, `usage.input_tokens_details.${name}`);
    const written = detail("cache_write_tokens");
    used.cacheRead = detail("cached_tokens");
    used.cacheWriteLong = detail("cache_write_tokens_details.ttl_12h_tokens");
    used.cacheWrite = written - used.cacheWriteLong;
    used.input = count("usage.prompt_tokens", "usage.input_tokens") - used.cacheRead - written;
    used.output = count("usage.completion_tokens", "usage.output_tokens");
  }
  return { model, used };
}
