import { newId } from "@/lib/core/ids";
import { SECOND_MS } from "@/lib/core/time";
import type { JsonObject } from "../../json";
import { errorFields } from "../../openai/dialect";
import type { ErrorBody } from "../../types";
import { namedEvent, type AnswerWriter, type Block, type Ending, type StopReason } from "../answer";
import { openaiUsage } from "./openai-usage";

const INCOMPLETE: Partial<Record<StopReason, string>> = {
  length: "max_output_tokens",
  refusal: "content_filter",
};

/** The fields of a request that a response repeats, with their defaults. */
const ECHOED = Object.entries({
  model: null,
  instructions: null,
  max_output_tokens: null,
  metadata: {},
  parallel_tool_calls: true,
  reasoning: null,
  temperature: 1,
  text: { format: { type: "text" } },
  tool_choice: "auto",
  tools: [],
  top_p: 1,
});

const statusOf = (stop: StopReason): string => (INCOMPLETE[stop] ? "incomplete" : "completed");
const outputText = (text: string): object => ({ type: "output_text", text, annotations: [] });

export class ResponsesWriter implements AnswerWriter {
  readonly keepAlive = ":\n\n";
  private readonly id = newId("resp");
  private readonly envelope: object;
  private events = 0;

  constructor(request: JsonObject) {
    this.envelope = {
      id: this.id,
      object: "response",
      created_at: Math.floor(Date.now() / SECOND_MS),
      ...Object.fromEntries(ECHOED.map(([name, usual]) => [name, request[name] ?? usual])),
      ...{ store: false, status: "in_progress", error: null, incomplete_details: null, output: [] },
    };
  }

  whole({ blocks, stop, tokens }: Ending): object {
    return {
      ...this.envelope,
      status: statusOf(stop),
      incomplete_details: INCOMPLETE[stop] ? { reason: INCOMPLETE[stop] } : null,
      output: blocks.map((block) => this.item(block, block === blocks.at(-1) ? statusOf(stop) : "completed")),
      usage: tokens ? openaiUsage(tokens, "input", "output") : undefined,
    };
  }

  start(): string {
    const response = this.envelope;
    return this.event("response.created", { response }) + this.event("response.in_progress", { response });
  }

  open(block: Block): string {
    const item = this.item(block, "in_progress");
    const added = this.event("response.output_item.added", { output_index: block.index, item });
    return block.call ? added : added + this.inItem("content_part.added", block, { part: outputText("") });
  }

  delta(block: Block, delta: string): string {
    if (block.call) return this.inItem("function_call_arguments.delta", block, { delta });
    return this.inItem("output_text.delta", block, { delta, logprobs: [] });
  }

  close(block: Block, stop: StopReason): string {
    const { call, text, index } = block;
    const done = call
      ? this.inItem("function_call_arguments.done", block, { name: call.name, arguments: text })
      : this.inItem("output_text.done", block, { text, logprobs: [] }) +
        this.inItem("content_part.done", block, { part: outputText(text) });
    const item = this.item(block, statusOf(stop));
    return done + this.event("response.output_item.done", { output_index: index, item });
  }

  end(ending: Ending): string {
    return this.event(`response.${statusOf(ending.stop)}`, { response: this.whole(ending) });
  }

  error(status: number, body: ErrorBody): string {
    const error = errorFields(status, body);
    const response = { ...this.envelope, status: "failed", error };
    return (
      this.event("error", { code: body.code, message: body.message, param: null, error }) +
      this.event("response.failed", { response })
    );
  }

  private itemId({ call, index }: Block): string {
    return this.id.replace("resp", call ? "fc" : "msg") + index;
  }

  private item(block: Block, status: string): object {
    const { call, text } = block;
    const id = this.itemId(block);
    if (call)
      return { id, type: "function_call", status, call_id: call.id, name: call.name, arguments: text };
    return { id, type: "message", status, role: "assistant", content: text ? [outputText(text)] : [] };
  }

  private inItem(type: string, block: Block, fields: object): string {
    const place = {
      item_id: this.itemId(block),
      output_index: block.index,
      content_index: block.call ? undefined : 0,
    };
    return this.event(`response.${type}`, Object.assign(place, fields));
  }

  private event(type: string, fields: object): string {
    return namedEvent(type, { sequence_number: this.events++, ...fields });
  }
}
