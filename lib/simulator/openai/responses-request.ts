import { z } from "zod";
import { toolToCall, tokensIn, type Asked } from "../output";
import type { Script } from "../script";
import { formatSchema } from "./generation";

const parts = z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]);
const item = z.object({
  type: z.string().nullish(),
  content: parts.nullish(),
  output: z.union([parts, z.object({}).transform(() => "")]).nullish(),
});
const name = z.string().optional();

export const requestSchema = z.object({
  model: z.string().max(256),
  input: z.union([z.string(), z.array(item)]).nullish(),
  instructions: z.string().nullish(),
  max_output_tokens: z.int().min(1).nullish(),
  stream: z.boolean().nullish(),
  store: z.boolean().nullish(),
  background: z.boolean().nullish(),
  previous_response_id: z.string().max(256).nullish(),
  service_tier: z.string().max(64).nullish(),
  tools: z.array(z.looseObject({ type: z.string(), name })).nullish(),
  tool_choice: z.union([z.string(), z.object({ name })]).nullish(),
  text: z
    .object({ format: z.object({ type: z.string(), schema: z.unknown().optional() }).nullish() })
    .nullish(),
});

export type ResponsesRequest = z.infer<typeof requestSchema>;

/** Of the request itself, without the turns that it continues. */
export function inputTokensOf({ input, instructions }: ResponsesRequest): number {
  const contents = Array.isArray(input) ? input.map((each) => each.content ?? each.output) : [input];
  const texts = contents.flatMap((content) =>
    Array.isArray(content) ? content.map((part) => part.text) : content,
  );
  return tokensIn([instructions, ...texts]);
}

export function askedBy(request: ResponsesRequest, script: Script): Asked {
  const { input, tools, text } = request;
  return {
    script,
    cap: request.max_output_tokens,
    tool: toolToCall(
      tools?.filter(({ type }) => type === "function"),
      request.tool_choice,
      Array.isArray(input) && input.at(-1)?.type === "function_call_output",
    ),
    schema: formatSchema(text?.format?.type, text?.format?.schema),
  };
}
