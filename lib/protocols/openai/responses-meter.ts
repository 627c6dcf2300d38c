import type { ObjectReference } from "@/lib/core/objects";
import type { Counts, Iteration, Needs, Usage } from "@/lib/core/usage";
import { isObject, type JsonObject } from "../json";
import { fieldsIn, objectsIn } from "../lenient";
import type { Metering } from "../types";
import { errorIn, readErrorBody } from "./errors";
import { isWhole } from "./items";
import { DEFAULT_IMAGE_MODEL } from "./responses-prompt";
import { skim, wanted } from "../skim";
import { servedModes } from "./tiers";
import { OpenaiMeter } from "./usage";

const OUTPUT_STRING = /"(?:delta|text|arguments|refusal)": ?"/g;
const CREATED_FILES = new Set<unknown>(["container_file_citation", "file_path"]);

export const RESPONSE_FIELDS = wanted([
  ...["id", "object", "status", "error", "message", "output", "usage", "tool_usage", "service_tier"],
  ...["previous_response_id", "conversation"],
]);

/** What the meter must know of a request. */
interface Asked {
  needs: Needs;
  objects: ObjectReference[];
  /** The provider keeps the response. */
  stored: boolean;
  /** It keeps the items, in the response or in a conversation. */
  itemsStored: boolean;
  /** The output is earlier turns, whose tool calls have been charged. */
  compacts?: boolean;
}

/** The uses of hosted tools that a response's items show. */
class ToolCalls {
  webSearches = 0;
  fileSearches = 0;
  images = 0;
  readonly containers = new Set<string>();
}

export class ResponsesMeter extends OpenaiMeter {
  responseId: string | undefined;
  /** The response is still queued or running. */
  pending = false;
  private calls: ToolCalls | undefined;
  private response: JsonObject = {};

  constructor(private readonly asked: Asked) {
    super(OUTPUT_STRING, asked.needs);
  }

  override metering(reachedEnd: boolean): Metering {
    const metering = super.metering(reachedEnd);
    if (this.response.status === "cancelled") metering.cancelled = true;
    return metering;
  }

  readAnswer(body: Buffer): Metering {
    const { fields, whole } = skim(body, RESPONSE_FIELDS);
    this.pending = fields.status === "queued" || fields.status === "in_progress";
    if (this.pending) this.readId(fields);
    else this.readEnd(fields);
    if (!this.pending && !this.whole) this.seeOutput(body.toString("latin1"), body);
    return this.metering(whole);
  }

  readId({ id }: JsonObject): void {
    if (typeof id === "string") this.responseId ??= id;
    if (this.asked.stored) this.create("response", id);
  }

  /** The response as it is when its work is over. */
  readEnd(response: JsonObject): void {
    this.response = response;
    this.readId(response);
    this.error ??= errorIn(response) ?? (response.status === "failed" ? readErrorBody(null) : null);
    const output = objectsIn(response.output);
    // A stream has shown these already, one by one.
    if (output.length > 0) this.calls = undefined;
    for (const item of output) this.readItem(item);

    const { usage, tool_usage: toolUsage } = response;
    if (isObject(usage) && this.addReport(usage) !== null) this.outputSinceReport = false;
    if (isObject(toolUsage)) this.counts.report = { ...fieldsIn(usage), tool_usage: toolUsage };
  }

  /** An item of the output that is done. */
  readItem(item: JsonObject): void {
    // One that is not whole is checked when it is sent back, so it needs an owner even if it is not stored.
    if (this.asked.itemsStored || !isWhole(item)) this.create("item", item.id);
    if (this.asked.compacts) return;
    if (item.type === "message") return this.readFiles(item);

    const calls = (this.calls ??= new ToolCalls());
    const container = item.container_id ?? fieldsIn(item.environment).container_id;
    if (typeof container === "string" && !this.asked.objects.some(({ id }) => id === container)) {
      calls.containers.add(container);
      this.create("container", container);
    }
    if (item.svg_usage) this.flags.add("unpriced_usage");
    if (item.status === "failed") return;
    if (item.type === "file_search_call") calls.fileSearches++;
    if (item.type === "image_generation_call") calls.images++;
    if (item.type === "web_search_call" && (fieldsIn(item.action).type ?? "search") === "search")
      calls.webSearches++;
  }

  protected usage(): Usage | null {
    const tokens = this.tokens();
    const counts = this.addFees(tokens ?? {});
    const images = this.imageIteration();
    if (!tokens && !images && Object.keys(counts).length === 0) return null;
    const modes = servedModes(this.needs.modes, this.response.service_tier);
    return { iterations: images ? [images, { counts }] : [{ counts }], modes };
  }

  private readFiles(message: JsonObject): void {
    for (const part of objectsIn(message.content)) {
      for (const note of objectsIn(part.annotations))
        if (CREATED_FILES.has(note.type)) this.create("file", note.file_id);
    }
  }

  private addFees(counts: Counts): Counts {
    const { calls, response } = this;
    const reported = this.counts.check(fieldsIn(fieldsIn(response.tool_usage).web_search).num_requests);
    const searches = reported ?? calls?.webSearches;
    if (searches) counts.webSearch = searches;
    if (calls?.fileSearches) counts.fileSearch = calls.fileSearches;
    if (calls?.containers.size && this.needs.classes.includes("container"))
      counts.container = calls.containers.size;
    // After stored turns the provider may have used their container again, which the answer does not say.
    const continued = Boolean(response.previous_response_id ?? response.conversation);
    this.guessedFee = Boolean((searches && reported === null) || (counts.container && continued));
    return counts;
  }

  private imageIteration(): Iteration | null {
    const report = fieldsIn(fieldsIn(this.response.tool_usage).image_gen);
    const count = (value: unknown): number => this.counts.check(value) ?? 0;
    const [input, output] = [count(report.input_tokens), count(report.output_tokens)];
    if (input + output === 0) {
      if (this.calls?.images) this.flags.add("unpriced_usage");
      return null;
    }
    const cachedImage = count(fieldsIn(report.cached_tokens_details).cached_image_tokens);
    const inputParts = {
      imageCacheRead: cachedImage,
      cacheRead: Math.max(0, count(report.cached_tokens) - cachedImage),
      imageInput: Math.max(0, count(fieldsIn(report.input_tokens_details).image_tokens) - cachedImage),
    };
    const counts = this.counts.divide(input, inputParts, "input");
    const text = count(fieldsIn(report.output_tokens_details).text_tokens);
    this.counts.divide(output, { output: text }, "imageOutput", counts);
    return { kind: "image_generation", model: this.needs.otherModels[0] ?? DEFAULT_IMAGE_MODEL, counts };
  }
}
