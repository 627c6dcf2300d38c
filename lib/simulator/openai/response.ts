import type { Failure } from "../failure";
import { Output } from "../output";
import type { Script } from "../script";
import type { Stream } from "../types";
import { servedTier, usageReport } from "./generation";
import { askedBy, type ResponsesRequest } from "./responses-request";
import { newId } from "../store";

/** One response, worked out in advance. */
export class SimulatedResponse implements Stream {
  readonly id = newId("resp_");
  readonly tokens: number;
  private readonly output: Output;
  private readonly searches: object[];
  private readonly itemId: string;
  private readonly callId = newId("call_");
  private readonly createdMs = Date.now();
  private cancelled = false;
  private sequenceNumber = 0;

  constructor(
    private readonly request: ResponsesRequest,
    private readonly script: Script,
    readonly inputTokens: number,
  ) {
    this.output = new Output(askedBy(request, script));
    this.tokens = this.output.tokens;
    this.itemId = newId(this.output.toolName ? "fc_" : "msg_");
    this.searches = Array.from({ length: script.webSearches ?? 0 }, () => ({
      id: newId("ws_"),
      type: "web_search_call",
      status: "completed",
      action: { type: "search", query: "simulated" },
    }));
  }

  /** Background work takes the script's `firstByteMs`. */
  get running(): boolean {
    const doneMs = this.createdMs + (this.script.firstByteMs ?? 0);
    return Boolean(this.request.background) && !this.request.stream && !this.cancelled && Date.now() < doneMs;
  }

  cancel(): void {
    this.cancelled ||= this.running;
  }

  /** As it stands now. A cancelled one has used its input and produced nothing. */
  current(): object {
    if (this.cancelled) return { ...this.begun("cancelled"), usage: this.usage(0) };
    return this.running ? this.begun("in_progress") : this.finished();
  }

  begun(status: string): object {
    const { request } = this;
    return {
      id: this.id,
      object: "response",
      created_at: Math.floor(this.createdMs / 1000),
      status,
      background: request.background ?? false,
      error: null,
      incomplete_details: null,
      instructions: request.instructions ?? null,
      max_output_tokens: request.max_output_tokens ?? null,
      model: request.model,
      output: [],
      previous_response_id: request.previous_response_id ?? null,
      service_tier: request.service_tier ?? "auto",
      store: request.store ?? true,
      tools: request.tools ?? [],
      usage: null,
    };
  }

  opening(): string {
    const response = this.begun("in_progress");
    const events = [
      this.event("response.created", { response }),
      this.event("response.in_progress", { response }),
    ];
    for (const [index, item] of this.searches.entries()) {
      events.push(this.event("response.output_item.added", { output_index: index, item }));
      events.push(this.event("response.output_item.done", { output_index: index, item }));
    }
    events.push(this.itemEvent("output_item.added", { item: this.item(null) }));
    if (!this.output.toolName) events.push(this.textEvent("content_part.added", { part: textPart("") }));
    return events.join("");
  }

  token(position: number): string {
    const delta = this.output.token(position);
    if (this.output.toolName) return this.itemEvent("function_call_arguments.delta", { delta });
    return this.textEvent("output_text.delta", { delta, logprobs: [] });
  }

  closing(): string {
    const { text, toolName, cutShort } = this.output;
    const done = toolName
      ? this.itemEvent("function_call_arguments.done", { name: toolName, arguments: text })
      : this.textEvent("output_text.done", { text, logprobs: [] }) +
        this.textEvent("content_part.done", { part: textPart(text) });
    return (
      done +
      this.itemEvent("output_item.done", { item: this.item(text) }) +
      this.event(cutShort ? "response.incomplete" : "response.completed", { response: this.finished() })
    );
  }

  error({ code, message }: Failure): string {
    return this.event("response.failed", { response: { ...this.begun("failed"), error: { code, message } } });
  }

  private finished(): object {
    const { text, cutShort } = this.output;
    return {
      ...this.begun(cutShort ? "incomplete" : "completed"),
      incomplete_details: cutShort ? { reason: "max_output_tokens" } : null,
      output: [...this.searches, this.item(text)],
      service_tier: servedTier(this.request.service_tier, this.script),
      usage: this.usage(this.tokens),
      tool_usage: { web_search: { num_requests: this.searches.length } },
    };
  }

  private usage(outputTokens: number): object | undefined {
    return usageReport(this.script, {
      input_tokens: this.inputTokens,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens: outputTokens,
      output_tokens_details: { reasoning_tokens: 0 },
    });
  }

  /** `text` is null while the item is being written. */
  private item(text: string | null): object {
    const { toolName, cutShort } = this.output;
    const base = {
      id: this.itemId,
      status: text === null ? "in_progress" : cutShort ? "incomplete" : "completed",
    };
    if (toolName)
      return { ...base, type: "function_call", call_id: this.callId, name: toolName, arguments: text ?? "" };
    return { ...base, type: "message", role: "assistant", content: text === null ? [] : [textPart(text)] };
  }

  private textEvent(name: string, fields: object): string {
    return this.itemEvent(name, { content_index: 0, ...fields });
  }

  private itemEvent(name: string, fields: object): string {
    return this.event(`response.${name}`, {
      item_id: this.itemId,
      output_index: this.searches.length,
      ...fields,
    });
  }

  private event(type: string, fields: object): string {
    return `event: ${type}\ndata: ${JSON.stringify({ type, sequence_number: this.sequenceNumber++, ...fields })}\n\n`;
  }
}

function textPart(text: string): object {
  return { type: "output_text", text, annotations: [], logprobs: [] };
}
