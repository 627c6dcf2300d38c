import { randomBytes } from "node:crypto";
import { BACKSLASH, isEscaped } from "./json";

// Decoding and parsing a prompt's long strings would be most of a large call's CPU, and only their size is needed.
// So each is parsed as its first few characters and a mark. The provider gets the bytes as they came.

export const LONG_STRING_BYTES = 256;
/** Enough to tell what a data URL holds. */
const KEPT_BYTES = 64;
const ESCAPE_BYTES = 6;
const [LETTER_U, ZERO, ONE, SEVEN] = [0x75, 0x30, 0x31, 0x37];
/** No reader sends on or interprets what these top-level fields hold under these names. */
export const PROMPT_FIELDS = [
  ...["messages", "input", "contents", "tools"],
  ...["system", "instructions", "systemInstruction"],
];
const TEXT_NAMES = [
  ...["content", "text", "input", "output", "system", "instructions", "arguments", "description"],
  ...["data", "url", "image_url", "file_data"],
];

/** Secret, so that no text holds it by chance or design. */
const MARK = `~${randomBytes(9).toString("hex")}~`;
const MARKS = new RegExp(`${MARK}(\\d+)~`, "g");
const LONGEST_MARK_BYTES = MARK.length + 10;

/** From the opening quote to just after the closing one. */
export interface Span {
  start: number;
  end: number;
}

export interface LongString extends Span {
  /** The names of the top-level field that it is in, and of its own member. */
  field: Span;
  name: Span;
}

/** Compares bytes, since decoding each name would cost more than the rest of its cut. */
function isAmong(names: string[], bytes: Buffer, { start, end }: Span): boolean {
  return names.some((name) => {
    let at = 0;
    while (name.charCodeAt(at) === bytes[start + 1 + at]) at++;
    return at === name.length && at === end - start - 2;
  });
}

/** A part of a long string that is left out. */
interface Cut extends Span {
  /** What it would come to in UTF-8, or a little more. */
  bytes: number;
}

/** Whether a `\u` begins in any of four bytes, which takes one step where a loop would take four. */
function mayBeginEscape(view: DataView, at: number): boolean {
  const misses = (view.getInt32(at, true) ^ 0x5c5c5c5c) | (view.getInt32(at + 1, true) ^ 0x75757575);
  return ((misses - 0x01010101) & ~misses & 0x80808080) !== 0;
}

/**
 * Counts an escaped letter as its UTF-8 bytes, where its source would be up to six times as many. What JSON must
 * escape counts as written, because a model may be shown a tool's input as JSON.
 */
function unescapedSize(source: Buffer, view: DataView, start: number, end: number): number {
  let bytes = end - start;
  for (let at = start; at + ESCAPE_BYTES <= end;) {
    if (!mayBeginEscape(view, at)) at += 4;
    else if (source[at] !== BACKSLASH || source[at + 1] !== LETTER_U || isEscaped(source, at)) at++;
    else {
      if (source[at + 2] !== ZERO || source[at + 3]! > SEVEN) bytes -= 3;
      // Two bytes, which also covers an escaped quote or backslash.
      else if (source[at + 3] !== ZERO || source[at + 4]! > ONE) bytes -= 4;
      at += ESCAPE_BYTES;
    }
  }
  return bytes;
}

function cutsIn(whole: Buffer, strings: LongString[]): Cut[] {
  const cuts: Cut[] = [];
  let unicodeEscape = 0;
  const view = new DataView(whole.buffer, whole.byteOffset, whole.length);
  for (const { start, end: afterQuote, field, name } of strings) {
    if (!isAmong(TEXT_NAMES, whole, name) || !isAmong(PROMPT_FIELDS, whole, field)) continue;
    let from = start + 1;
    while (from < start + KEPT_BYTES && whole[from]! < 0x80) {
      if (whole[from] !== BACKSLASH) from++;
      else from += whole[from + 1] === LETTER_U ? ESCAPE_BYTES : 2;
    }
    const end = afterQuote - 1;
    if (unicodeEscape !== -1 && unicodeEscape < from) unicodeEscape = whole.indexOf("\\u", from, "latin1");
    // Most strings have none, and need no closer look.
    const escapes = unicodeEscape !== -1 && unicodeEscape < end;
    cuts.push({ start: from, end, bytes: escapes ? unescapedSize(whole, view, from, end) : end - from });
  }
  return cuts;
}

/** A JSON text with its prompt's long strings cut short, and the way to measure what was parsed from it. */
export class Abridgement {
  private readonly cuts: Cut[];

  constructor(
    private readonly whole: Buffer,
    strings: LongString[],
  ) {
    this.cuts = cutsIn(whole, strings);
  }

  toBytes(): Buffer {
    const { whole, cuts } = this;
    if (cuts.length === 0) return whole;
    const most = cuts.reduce(
      (size, { start, end }) => size - (end - start) + LONGEST_MARK_BYTES,
      whole.length,
    );
    const bytes = Buffer.allocUnsafe(most);
    let [copied, size] = [0, 0];
    cuts.forEach(({ start, end }, index) => {
      size += whole.copy(bytes, size, copied, start);
      size += bytes.write(`${MARK}${index}~`, size, "latin1");
      copied = end;
    });
    return bytes.subarray(0, size + whole.copy(bytes, size, copied));
  }

  /** How many bytes longer `text` would be whole. */
  missingBytes(text: string): number {
    let bytes = 0;
    for (let at = text.indexOf(MARK); at !== -1; at = text.indexOf(MARK, at + 1)) {
      const index = text.slice(at + MARK.length, text.indexOf("~", at + MARK.length));
      bytes += this.cuts[Number(index)]!.bytes - (MARK.length + index.length + 1);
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
}
