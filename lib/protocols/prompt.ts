import type { ObjectKind, ObjectReference } from "@/lib/core/objects";
import { cleanText } from "@/lib/core/text";
import type { UsageClass } from "@/lib/core/usage";
import { isObject, type JsonObject } from "./json";
import { invalidField, type JsonBody } from "./json-body";
import type { Prompt } from "./types";

// Generous allowances for the chat templates in use, which open some prompts with a system text of their own.
const CHAT_FRAMING_TOKENS = 32;
const MESSAGE_FRAMING_TOKENS = 8;
const VALUE_FRAMING_TOKENS = 2;
const SCHEMA_PREAMBLE_TOKENS = 600;

const MAX_PARAM_LENGTH = 200;
const MAX_ID_LENGTH = 512;

/**
 * Walks a request's input and measures it. All that it meets counts as text, unless a protocol says
 * otherwise by overriding `addField` or `addObject`.
 */
export class PromptMeasure implements Prompt {
  textBytes = 0;
  framingTokens = CHAT_FRAMING_TOKENS;
  images = 0;
  unbounded = false;
  attachments = 0;
  sequences = 1;
  /** For the request's `objects`. */
  readonly objects: ObjectReference[] = [];
  /** For the request's `needs`. */
  readonly classes: UsageClass[] = [];
  private readonly pieces: (string | Buffer)[] = [];
  /** The way to the value being read, for naming it in a refusal. */
  private readonly path: (string | number)[] = [];
  private insideMedia = false;
  private readAgain: (() => Prompt) | undefined;

  constructor(protected readonly body: JsonBody) {}

  texts(): string[] {
    return this.readAgain?.().texts() ?? this.pieces.map((piece) => this.body.restore(piece.toString()));
  }

  shrink(readAgain: () => Prompt): void {
    this.readAgain = readAgain;
    this.pieces.length = 0;
    this.body.forgetPrompt();
  }

  /** Lets go of the texts and their body, and keeps the measures. */
  forget(): void {
    this.readAgain = undefined;
    this.pieces.length = 0;
    this.body.forget();
  }

  /** A string is one message. */
  addMessages(field: string, messages: string | unknown[], addMessage?: (message: unknown) => void): void {
    const isText = typeof messages === "string";
    this.framingTokens += (isText ? 1 : messages.length) * MESSAGE_FRAMING_TOKENS;
    this.within(field, () => (isText ? this.addText(messages) : this.addList(messages, addMessage)));
  }

  /** Walks the value of a field, of the request or of the object being read. */
  add(field: string, value: unknown): void {
    this.within(field, () => this.addValue(value));
  }

  /** JSON that the model may be shown in any form, which its source bounds. */
  addSource(source: Buffer | string): void {
    this.textBytes += typeof source === "string" ? this.body.sizeOf(source) : source.length;
    this.pieces.push(source);
  }

  /** Tools or an answer's format, which providers introduce with instructions of their own. */
  addSchema(source: Buffer | string): void {
    this.framingTokens += SCHEMA_PREAMBLE_TOKENS;
    this.addSource(source);
  }

  addText(text: string): void {
    if (this.insideMedia) return;
    this.textBytes += this.body.sizeOf(text);
    this.pieces.push(text);
  }

  /** Input whose tokens cannot be told from the body. */
  addAttachment(): void {
    this.attachments++;
    this.unbounded = true;
  }

  need(usageClass: UsageClass): void {
    if (!this.classes.includes(usageClass)) this.classes.push(usageClass);
  }

  /** Notes a provider-side object that the request names. */
  refer(kind: ObjectKind, id: unknown, param = this.param()): void {
    if (typeof id !== "string" || id === "" || id.length > MAX_ID_LENGTH) {
      throw invalidField(param, `must be an id of at most ${MAX_ID_LENGTH} characters`);
    }
    this.objects.push({ kind, id, param });
  }

  /** Names the value being read, or one of its fields: "messages[0].content". */
  protected param(field?: string): string {
    const path = field === undefined ? this.path : [...this.path, field];
    const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
    return cleanText(steps.join("").slice(1), MAX_PARAM_LENGTH);
  }

  protected within(field: string, read: () => void): void {
    this.path.push(field);
    read();
    this.path.pop();
  }

  protected addValue(value: unknown): void {
    if (typeof value === "string") this.addText(value);
    else if (Array.isArray(value)) this.addList(value);
    else if (isObject(value)) this.addObject(value);
    else this.addText(String(value));
  }

  /** Its bytes say nothing of its tokens, but it may still name an object or a cache lifetime. */
  protected addMedia(value: unknown): void {
    const outer = this.insideMedia;
    this.insideMedia = true;
    this.addValue(value);
    this.insideMedia = outer;
  }

  protected addList(list: unknown[], addItem?: (item: unknown) => void): void {
    for (let index = 0; index < list.length; index++) {
      this.framingTokens += VALUE_FRAMING_TOKENS;
      this.path.push(index);
      if (addItem) addItem(list[index]);
      else this.addValue(list[index]);
      this.path.pop();
    }
  }

  protected addObject(object: JsonObject): void {
    for (const name in object) {
      if (object[name] === null) continue;
      this.path.push(name);
      this.addField(name, object[name]);
      this.path.pop();
    }
  }

  /** A field that the protocol does not know may be shown to the model, name and all. */
  protected addField(name: string, value: unknown): void {
    this.framingTokens += VALUE_FRAMING_TOKENS;
    this.addText(name);
    this.addValue(value);
  }
}
