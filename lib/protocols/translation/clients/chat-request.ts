import { readCallId } from "../call-ids";
import type { Conversation, Image, Text, ToolCall, Turn } from "../conversation";
import { tidyTurns } from "../turns";
import { textPart, type Fields, type Kinds } from "./fields";
import {
  readCall,
  readFormat,
  readFunction,
  readImage,
  readRole,
  readSchema,
  readSettings,
  readToolChoice,
} from "./openai-fields";

const PARTS: Kinds<Text | Image> = {
  text: textPart,
  refusal: (part) => textPart(part, "refusal"),
  image_url: (part) => part.object("image_url", (image) => readImage(image, "url")),
};

export function readChat(request: Fields): Conversation {
  request.hints("prediction");
  request.defaults({ n: 1, logprobs: false, logit_bias: {}, modalities: ["text"], verbosity: "medium" });
  request.object("stream_options", (options) => options.hints("include_usage", "include_obfuscation"));
  const [cap, olderCap] = [request.number("max_completion_tokens"), request.number("max_tokens")];
  return Object.assign(readSettings(request), {
    outputCap: (cap ?? olderCap)?.value ?? null,
    turns: tidyTurns(request.list("messages", readMessage), "messages"),
    tools: request.list("tools", (tool) =>
      tool.kind({ function: () => tool.object("function", readFunction) }),
    ),
    toolChoice: readToolChoice(request, (choice) =>
      choice.object("function", (tool) => tool.requiredText("name")),
    ),
    format: request.object("response_format", (format) =>
      readFormat(format, () => format.object("json_schema", readSchema)),
    ),
    stop: request.words("stop"),
    effort: request.word("reasoning_effort"),
    seed: request.number("seed"),
    frequencyPenalty: request.number("frequency_penalty", 0),
    presencePenalty: request.number("presence_penalty", 0),
  });
}

function readMessage(message: Fields): Turn {
  const field = message.path;
  const content = message.content("content", PARTS);
  if (message.take("role") === "tool") {
    message.hints("name");
    const { id } = readCallId(message.requiredText("tool_call_id"));
    return { role: "user", field, parts: [{ type: "result", field, id, content, failed: false }] };
  }
  const role = readRole(message);
  if (role !== "assistant") return { role, field, parts: content };
  message.hints("name", "parsed");
  const refusal: Text = { type: "text", text: message.text("refusal") ?? "" };
  return { role, field, parts: [...content, refusal, ...message.list("tool_calls", readToolCall)] };
}

function readToolCall(call: Fields): ToolCall {
  call.hints("index");
  call.defaults({ type: "function" });
  return call.object("function", (called) => readCall(called, call.requiredText("id")));
}
