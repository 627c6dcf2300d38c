import { readCallId } from "../call-ids";
import type { Conversation, Image, Text, Turn } from "../conversation";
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
  input_text: textPart,
  output_text(part) {
    part.hints("parsed", "logprobs");
    return textPart(part);
  },
  refusal: (part) => textPart(part, "refusal"),
  input_image: (part) => readImage(part, "image_url"),
};

const ITEMS: Kinds<Turn> = {
  message(item) {
    item.hints("phase");
    if (item.take("content") === undefined) item.refuse("content", "stored items cannot be read there");
    return { role: readRole(item), field: item.path, parts: item.content("content", PARTS) };
  },
  function_call(item) {
    item.defaults({ async: false, caller: { type: "direct" } });
    return { role: "assistant", field: item.path, parts: [readCall(item, item.requiredText("call_id"))] };
  },
  function_call_output(item) {
    const field = item.path;
    const { id } = readCallId(item.requiredText("call_id"));
    const content = item.content("output", PARTS);
    return { role: "user", field, parts: [{ type: "result", field, id, content, failed: false }] };
  },
};

export function readResponses(request: Fields): Conversation {
  for (const name of ["previous_response_id", "conversation"]) {
    if (request.take(name) !== undefined) request.refuse(name, "it cannot read what OpenAI has stored");
  }
  request.defaults({ background: false, truncation: "disabled" });
  request.oneOf("include", [[], ["reasoning.encrypted_content"]]);
  request.object("stream_options", (options) => options.hints("include_obfuscation"));
  const instructions: Turn = {
    role: "system",
    field: "instructions",
    parts: request.content("instructions", PARTS),
  };
  return Object.assign(readSettings(request), {
    outputCap: request.number("max_output_tokens")?.value ?? null,
    turns: tidyTurns([instructions, ...readInput(request)], "input"),
    tools: request.list("tools", (tool) => {
      tool.defaults({ async: false, defer_loading: false, allowed_callers: ["direct"] });
      return tool.kind({ function: readFunction });
    }),
    toolChoice: readToolChoice(request, (choice) => choice.requiredText("name")),
    format: request.object("text", (text) => {
      text.defaults({ verbosity: "medium" });
      return text.object("format", (format) => readFormat(format, readSchema));
    }),
    effort: request.object("reasoning", (reasoning) => {
      reasoning.hints("summary", "generate_summary");
      reasoning.defaults({ context: "auto", mode: "standard" });
      return reasoning.word("effort");
    }),
  });
}

function readInput(request: Fields): Turn[] {
  if (typeof request.take("input") === "string") {
    return [{ role: "user", field: "input", parts: [textPart(request, "input")] }];
  }
  return request.list("input", (item) => {
    item.hints("id", "status");
    return item.kind(ITEMS, "message");
  });
}
