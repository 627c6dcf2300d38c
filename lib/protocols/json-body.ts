import { isAscii, isUtf8, transcode } from "node:buffer";
import { Refusal } from "@/lib/core/refusals";
import { cleanText } from "@/lib/core/text";
import { Abridgement, LEAST_CUT_BYTES, PROMPT_FIELDS } from "./abridge";
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  closingQuote,
  COLON,
  COMMA,
  OPEN_BRACE,
  OPEN_BRACKET,
  parseObject,
  QUOTE,
  type JsonObject,
} from "./json";
import { NO_BYTES } from "./sse";

export const MAX_NESTING = 64;
// Parsing blocks every tenant's calls, and its time and memory follow a body's structure, not its bytes.
export const MAX_VALUES = 500_000;
export const MAX_FIELDS = 256;
/** Objects, lists and their names cost the most: so many in all, and beyond the first few so many per byte. */
const MAX_NODES = 100_000;
const FREE_NODES = 2000;
const BYTES_PER_NODE = 8;
const SPACE = 0x20;
/** Below this, abridging saves less than it costs. */
export const ABRIDGED_FROM_BYTES = 8192;

/** Where one top-level member lies. The name includes its quotes, and the value any space around it. */
interface Member {
  nameStart: number;
  nameEnd: number;
  start: number;
  end: number;
}

const followsName = (bytes: Buffer, nameEnd: number, start: number): boolean =>
  bytes[nameEnd] === COLON &&
  (start === nameEnd + 1 || (start === nameEnd + 2 && bytes[nameEnd + 1] === SPACE));

/** Enforces the limits and finds the members. Whether the bytes are valid JSON is left to the parser. */
function scanMembers(bytes: Buffer, abridgement?: Abridgement): Member[] {
  const members: Member[] = [];
  let open: Member | null = null;
  let depth = 0;
  let values = 0;
  let nodes = 0;
  let stringStart = 0;
  let stringEnd = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      const start = at;
      at = closingQuote(bytes, at + 1);
      if (abridgement && at - start > LEAST_CUT_BYTES && open && followsName(bytes, stringEnd, start))
        abridgement.consider(open.nameStart, stringStart, start + 1, at);
      stringStart = start;
      stringEnd = at + 1;
    } else if (byte === COLON) {
      nodes++;
      if (depth === 1) open ??= { nameStart: stringStart, nameEnd: stringEnd, start: at + 1, end: at + 1 };
    } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      nodes++;
      if (++depth > MAX_NESTING) {
        throw new Refusal("invalid_request", `The body is nested more than ${MAX_NESTING} levels deep.`);
      }
    } else if (byte === COMMA || byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
      if (++values > MAX_VALUES) {
        throw new Refusal("body_too_large", `The body holds more than ${MAX_VALUES} JSON values.`);
      }
      if (depth === 1 && open) {
        open.end = at;
        if (members.push(open) > MAX_FIELDS)
          throw new Refusal("body_too_large", `The body has more than ${MAX_FIELDS} fields.`);
        open = null;
      }
      if (byte !== COMMA) depth--;
    }
  }
  const mostNodes = Math.min(MAX_NODES, FREE_NODES + Math.floor(bytes.length / BYTES_PER_NODE));
  if (nodes > mostNodes) {
    throw new Refusal(
      "body_too_large",
      `The body holds ${nodes} JSON objects, lists and names; one of its size may hold ${mostNodes}.`,
    );
  }
  return members;
}

/** A refusal of one field of a request. `problem` continues the sentence that the field's name begins. */
export function invalidField(field: string, problem: string): Refusal {
  const param = cleanText(field, 100);
  return new Refusal("invalid_request", `'${param}' ${problem}.`, { param });
}

export const NOT_JSON = new Refusal("invalid_request", "The body is not a valid JSON object.");

/** Empties an object for everyone who has it. */
export function forgetFields(fields: JsonObject): void {
  for (const name in fields) fields[name] = null;
}

/** A JSON object that can be read as values, and sent on as the bytes that it came in. */
export class JsonBody {
  readonly fields: JsonObject;
  /** Every string in it is ASCII, so that its length is its size in bytes. */
  private readonly ascii: boolean;
  private abridgement: Abridgement | undefined;
  private readonly members = new Map<string, Member>();

  /** With `abridged`, the texts of a prompt are good only for `sizeOf` and `restore`. */
  constructor(
    private bytes: Buffer,
    abridged = false,
  ) {
    if (abridged && bytes.length >= ABRIDGED_FROM_BYTES) this.abridgement = new Abridgement(bytes);
    const members = scanMembers(bytes, this.abridgement);
    if (!isUtf8(bytes)) throw new Refusal("invalid_request", "The body is not valid UTF-8.");
    const parsed = this.abridgement?.toBytes() ?? bytes;
    const asciiBytes = isAscii(parsed);
    // Node's own transcoder is nearly twice as quick as the engine's decoder.
    const text = asciiBytes
      ? parsed.toString("latin1")
      : transcode(parsed, "utf8", "utf16le").toString("utf16le");
    const fields = parseObject(text);
    if (!fields) throw NOT_JSON;
    this.fields = fields;
    this.ascii = asciiBytes && !text.includes("\\u");

    for (const member of members) {
      const { nameStart, nameEnd } = member;
      const quoted =
        asciiBytes && parsed === bytes
          ? text.slice(nameStart, nameEnd)
          : bytes.toString("utf8", nameStart, nameEnd);
      const name = quoted.includes("\\") ? (JSON.parse(quoted) as string) : quoted.slice(1, -1);
      // Parsers disagree on which one wins, so the provider might serve what was not metered.
      if (this.members.has(name)) throw invalidField(name, "appears twice");
      this.members.set(name, member);
    }
  }

  /** The UTF-8 bytes of a text from `fields`, or more where escapes count as written. */
  sizeOf(text: string): number {
    return (this.ascii ? text.length : Buffer.byteLength(text)) + (this.abridgement?.missingBytes(text) ?? 0);
  }

  restore(text: string): string {
    return this.abridgement?.restore(text) ?? text;
  }

  /** Empties the prompt's lists for everyone who has them. The bytes stay whole. */
  forgetPrompt(): void {
    this.abridgement = undefined;
    for (const name of PROMPT_FIELDS) {
      const value = this.fields[name];
      if (Array.isArray(value)) value.length = 0;
    }
  }

  forget(): void {
    this.bytes = NO_BYTES;
    this.abridgement = undefined;
    this.members.clear();
    forgetFields(this.fields);
  }

  /** A field's value as the client wrote it; empty if there is no such field. */
  source(name: string): Buffer {
    const member = this.members.get(name);
    return this.bytes.subarray(member?.start ?? 0, member?.end ?? 0);
  }

  /** The same bytes with some fields replaced or added. `changes` maps names to JSON text. */
  with(changes: ReadonlyMap<string, string>): Buffer {
    if (changes.size === 0) return this.bytes;
    const pieces: Buffer[] = [];
    let copied = 0;
    for (const [name, member] of this.members) {
      const json = changes.get(name);
      if (json === undefined) continue;
      pieces.push(this.bytes.subarray(copied, member.start), Buffer.from(json));
      copied = member.end;
    }
    let added = "";
    for (const [name, json] of changes) {
      if (!this.members.has(name)) added += `,${JSON.stringify(name)}:${json}`;
    }
    if (added) {
      const close = this.bytes.lastIndexOf(CLOSE_BRACE);
      pieces.push(
        this.bytes.subarray(copied, close),
        Buffer.from(this.members.size ? added : added.slice(1)),
      );
      copied = close;
    }
    pieces.push(this.bytes.subarray(copied));
    return Buffer.concat(pieces);
  }
}
