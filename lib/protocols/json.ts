import { BACKSLASH, isEscaped } from "./escapes";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Null for anything but a JSON object. */
export function parseObject(text: string): JsonObject | null {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : null;
  } catch {
    return null;
  }
}

export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_BRACKET = 0x5b;
export const CLOSE_BRACKET = 0x5d;
export const OPEN_BRACE = 0x7b;
export const CLOSE_BRACE = 0x7d;
/** Up to this many bytes, a loop is quicker than a call into native code. */
const SHORT_STRING_BYTES = 24;

/** The offset of the quote that closes the string whose text begins at `start`, or else the length of `bytes`. */
export function closingQuote(bytes: Buffer, start: number): number {
  let at = start;
  for (;;) {
    const nearEnd = Math.min(at + SHORT_STRING_BYTES, bytes.length);
    for (; at < nearEnd; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) return at;
      if (byte === BACKSLASH) at++;
    }
    const quote = bytes.indexOf(QUOTE, at);
    if (quote === -1) return bytes.length;
    if (!isEscaped(bytes, quote)) return quote;
    at = quote + 1;
  }
}
