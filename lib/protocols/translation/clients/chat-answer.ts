import { newId } from "@/lib/core/ids";
import { SECOND_MS } from "@/lib/core/time";
import type { JsonObject } from "../../json";
import { fieldsIn } from "../../lenient";
import { openaiDialect } from "../../openai/dialect";
import type { AnswerWriter, Block, Ending, StopReason } from "../answer";
import { openaiUsage } from "./openai-usage";

const FINISH_REASONS: Record<StopReason, string> = {
  end: "stop",
  length: "length",
  tools: "tool_calls",
  refusal: "content_filter",
};

const toolCall = ({ call, text }: Block): object => ({
  id: call!.id,
  type: "function",
  function: { name: call!.name, arguments: text },
});

const usageOf = ({ tokens }: Ending): object | undefined =>
  tokens ? openaiUsage(tokens, "prompt", "completion") : undefined;

export class ChatWriter implements AnswerWriter {
  readonly keepAlive = ":\n\n";
  readonly error = openaiDialect.errorFrame;
  private readonly id = newId("chatcmpl");
  private readonly created = Math.floor(Date.now() / SECOND_MS);
  private readonly model: unknown;
  private readonly wantsUsage: boolean;
  private calls = 0;

  constructor({ model, stream_options: options }: JsonObject) {
    this.model = model;
    this.wantsUsage = fieldsIn(options).include_usage === true;
  }

  whole(ending: Ending): object {
    const calls = ending.blocks.filter(({ call }) => call).map(toolCall);
    const text = ending.blocks.map((block) => (block.call ? "" : block.text)).join("");
    const said = calls.length > 0 ? { content: text || null, tool_calls: calls } : { content: text };
    const message = { role: "assistant", ...said, refusal: null };
    const choice = { index: 0, message, logprobs: null, finish_reason: FINISH_REASONS[ending.stop] };
    return this.envelope("chat.completion", [choice], usageOf(ending));
  }

  start(): string {
    return this.choice({ role: "assistant", content: "" });
  }

  open(block: Block): string {
    return block.call ? this.choice({ tool_calls: [{ index: this.calls++, ...toolCall(block) }] }) : "";
  }

  delta({ call }: Block, text: string): string {
    if (!call) return this.choice({ content: text });
    return this.choice({ tool_calls: [{ index: this.calls - 1, function: { arguments: text } }] });
  }

  close(): string {
    return "";
  }

  end(ending: Ending): string {
    const usage = this.wantsUsage && ending.tokens ? this.chunk([], usageOf(ending)) : "";
    return `${this.choice({}, FINISH_REASONS[ending.stop])}${usage}data: [DONE]\n\n`;
  }

  private choice(delta: object, finishReason: string | null = null): string {
    return this.chunk([{ index: 0, delta, logprobs: null, finish_reason: finishReason }]);
  }

  private chunk(choices: object[], usage?: object): string {
    return `data: ${JSON.stringify(this.envelope("chat.completion.chunk", choices, usage))}\n\n`;
  }

  private envelope(object: string, choices: object[], usage: object | undefined): object {
    return { id: this.id, created: this.created, model: this.model, object, choices, usage };
  }
}
