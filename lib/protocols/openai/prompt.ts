import { refuseLookAlike, untrackedObject } from "../fields";
import { isObject } from "../json";
import type { JsonBody } from "../json-body";
import { PromptMeasure } from "../prompt";

const ROLES = new Set<unknown>(["system", "developer", "user", "assistant", "tool", "function"]);
const BOUNDED_PARTS = new Set<unknown>([
  ...["text", "refusal", "image_url"],
  ...["input_text", "output_text", "reasoning_text", "input_image"],
]);
const LONG_LIFETIMES = new Set<unknown>(["12h", "1h"]);
const NOT_AN_IMAGE = /^data:(?!image\/)/i;

/** The top-level fields of one endpoint. Any other counts as text. */
interface KnownFields {
  all: ReadonlySet<string>;
  /** Those that hold tools or an answer's format. */
  schemas: readonly string[];
}

/** `settings` are not read by the model as text, or are measured by themselves. */
export function knownFields(settings: string[], schemas: string[] = []): KnownFields {
  return { all: new Set([...settings, ...schemas]), schemas };
}

/** Measures messages and their parts, and notes what in them has a price or an owner. */
export class OpenaiPrompt extends PromptMeasure {
  /** All that the endpoint's reader does not walk itself. */
  addOtherFields(body: JsonBody, { all, schemas }: KnownFields): void {
    for (const name in body.fields) {
      if (body.fields[name] === null) continue;
      if (schemas.includes(name)) this.addSchema(body.source(name));
      else if (!all.has(name)) {
        refuseLookAlike(name, all);
        this.addSource(body.source(name));
      }
    }
  }

  addCacheOptions(options: unknown): void {
    if (isObject(options) && LONG_LIFETIMES.has(options.ttl)) this.need("cacheWriteLong");
  }

  /** Goes by a field's name wherever it stands, since compatible servers do not all go by `type`. */
  protected override addField(name: string, value: unknown): void {
    switch (name) {
      case "role":
        return ROLES.has(value) ? undefined : this.addValue(value);
      case "type":
        if (value === "input_audio") this.need("audioInput");
        return BOUNDED_PARTS.has(value) ? undefined : this.addValue(value);
      case "content":
        return Array.isArray(value)
          ? this.addList(value, (part) => this.addPart(part))
          : this.addValue(value);
      case "text":
        return this.addValue(value);
      // OpenAI's SDK adds these to an answer, which clients send back as it is. They are the client's own data.
      case "parsed":
      case "parsed_arguments":
        return this.addText(JSON.stringify(value));
      case "image_url":
        return this.addImage(value);
      case "file_data":
      case "file_url":
        this.unbounded = true;
        return;
      case "prompt_cache_breakpoint":
      case "cache_control":
        return this.addCacheOptions(value);
      case "file_id":
        this.unbounded = true;
        return this.refer("file", value);
      case "audio":
      case "input_audio":
      case "audio_url":
        return this.addAudio(value);
      default:
        super.addField(name, value);
    }
  }

  protected addPart(part: unknown): void {
    if (!isObject(part) || BOUNDED_PARTS.has(part.type)) return this.addValue(part);
    this.addAttachment();
    this.addMedia(part);
  }

  private addImage(image: unknown): void {
    const url = isObject(image) ? image.url : image;
    if (typeof url === "string" && NOT_AN_IMAGE.test(url)) this.addAttachment();
    else this.images++;
    this.addMedia(image);
  }

  private addAudio(audio: unknown): void {
    if (isObject(audio) && audio.id != null) throw untrackedObject(this.param("id"));
    this.need("audioInput");
    this.unbounded = true;
    this.addMedia(audio);
  }
}
