import { isAscii } from "node:buffer";
import { randomBytes } from "node:crypto";
import { BACKSLASH, ESCAPE_BYTES, LETTER_U, unescapedSize } from "./escapes";
import { QUOTE } from "./json";

// Decoding and parsing a prompt's texts would be most of a large call's CPU, and only their size is needed.
// So each is parsed as a mark. The provider gets the bytes as they came.

/** Longer than any mark. */
export const LEAST_CUT_BYTES = 32;
/** Enough to tell what a data URL holds. */
const KEPT_MEDIA_BYTES = 64;
/** Up to this many bytes, a loop is quicker than a call into native code. */
const SHORT_COPY_BYTES = 96;
const [ZERO, TILDE] = [0x30, 0x7e];

/** No reader sends on or interprets what these top-level fields hold under the names below. */
export const PROMPT_FIELDS = [
  ...["messages", "input", "contents", "tools"],
  ...["system", "instructions", "systemInstruction"],
];
const TEXT_NAMES = [
  "content",
  "text",
  "arguments",
  "description",
  "input",
  "output",
  "system",
  "instructions",
];
const MEDIA_NAMES = ["data", "url", "image_url", "file_data"];

/** Secret, so that no text holds it by chance or design. The number of a cut and a tilde follow it. */
const MARK = `~${randomBytes(9).toString("base64url")}`;
const MARKS = new RegExp(`${MARK}(\\d+)~`, "g");

/** Whether the quoted name that begins at `start` is one of these. Decoding it would cost more than its cut. */
function isAmong(names: string[], bytes: Buffer, start: number): boolean {
  for (const name of names) {
    let at = 0;
    while (at < name.length && name.charCodeAt(at) === bytes[start + 1 + at]) at++;
    if (at === name.length && bytes[start + 1 + at] === QUOTE) return true;
  }
  return false;
}

/** A part of a string that is left out. */
interface Cut {
  start: number;
  end: number;
  /** At least what it would come to in UTF-8. */
  bytes: number;
}

/** A JSON text with its prompt's strings cut short, and the way to measure what was parsed from it. */
export class Abridgement {
  private readonly cuts: Cut[] = [];
  /** A client that sends other letters as they are escapes so few that they can count as written. */
  private readonly escaped: DataView | undefined;

  constructor(private readonly whole: Buffer) {
    if (isAscii(whole)) this.escaped = new DataView(whole.buffer, whole.byteOffset, whole.length);
  }

  /** For each string in turn, with where the names of its top-level field and its own member begin. */
  consider(field: number, name: number, start: number, end: number): void {
    const { whole, escaped } = this;
    if (!isAmong(PROMPT_FIELDS, whole, field)) return;
    if (!isAmong(TEXT_NAMES, whole, name)) {
      if (!isAmong(MEDIA_NAMES, whole, name)) return;
      start = this.afterKept(start, end);
      if (end - start < LEAST_CUT_BYTES) return;
    }
    this.cuts.push({ start, end, bytes: escaped ? unescapedSize(whole, escaped, start, end) : end - start });
  }

  toBytes(): Buffer {
    const { whole, cuts } = this;
    if (cuts.length === 0) return whole;
    const bytes = Buffer.allocUnsafe(
      cuts.reduce((size, { start, end }) => size - (end - start) + LEAST_CUT_BYTES, whole.length),
    );
    let [copied, size] = [0, 0];
    for (let index = 0; index < cuts.length; index++) {
      const { start, end } = cuts[index]!;
      if (start - copied > SHORT_COPY_BYTES) size += whole.copy(bytes, size, copied, start);
      else while (copied < start) bytes[size++] = whole[copied++]!;
      for (let at = 0; at < MARK.length; at++) bytes[size++] = MARK.charCodeAt(at);
      const digits = String(index);
      for (let at = 0; at < digits.length; at++) bytes[size++] = digits.charCodeAt(at);
      bytes[size++] = TILDE;
      copied = end;
    }
    return bytes.subarray(0, size + whole.copy(bytes, size, copied));
  }

  /** How many bytes longer `text` would be whole. */
  missingBytes(text: string): number {
    let bytes = 0;
    for (let at = text.indexOf(MARK); at !== -1;) {
      let [index, end] = [0, at + MARK.length];
      for (; text.charCodeAt(end) !== TILDE; end++) index = 10 * index + text.charCodeAt(end) - ZERO;
      bytes += this.cuts[index]!.bytes - (++end - at);
      at = end < text.length ? text.indexOf(MARK, end) : -1;
    }
    return bytes;
  }

  restore(text: string): string {
    return text.replace(MARKS, (_, index: string) => {
      const { start, end } = this.cuts[Number(index)]!;
      const source = this.whole.toString("utf8", start, end);
      try {
        return JSON.parse(`"${source}"`) as string;
      } catch {
        return source;
      }
    });
  }

  /** Never inside an escape or a letter. */
  private afterKept(start: number, end: number): number {
    const { whole } = this;
    let at = start;
    while (at < Math.min(start + KEPT_MEDIA_BYTES, end) && whole[at]! < 0x80) {
      if (whole[at] !== BACKSLASH) at++;
      else at += whole[at + 1] === LETTER_U ? ESCAPE_BYTES : 2;
    }
    return at;
  }
}
