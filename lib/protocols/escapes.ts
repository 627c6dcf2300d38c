export const BACKSLASH = 0x5c;
export const LETTER_U = 0x75;
export const ESCAPE_BYTES = "\\u0000".length;
/** From here on, it pays to ask native code whether there is any escape, as in a picture there is none. */
const LONG_BYTES = 4096;
const [ZERO, ONE, SEVEN] = [0x30, 0x31, 0x37];

export function isEscaped(bytes: Buffer, at: number): boolean {
  let backslashes = 0;
  while (bytes[at - backslashes - 1] === BACKSLASH) backslashes++;
  return backslashes % 2 === 1;
}

/** Whether a `\u` begins in any of four bytes, which takes one step where a loop would take four. */
function mayBeginEscape(view: DataView, at: number): boolean {
  const misses = (view.getInt32(at, true) ^ 0x5c5c5c5c) | (view.getInt32(at + 1, true) ^ 0x75757575);
  return ((misses - 0x01010101) & ~misses & 0x80808080) !== 0;
}

/**
 * Counts an escaped letter as its UTF-8 bytes, where its source would be up to six times as many. What JSON must
 * escape counts as written, because a model may be shown a tool's input as JSON. `view` is of `source`.
 */
export function unescapedSize(source: Buffer, view: DataView, start: number, end: number): number {
  let bytes = end - start;
  if (bytes > LONG_BYTES && !source.subarray(start, end).includes(BACKSLASH)) return bytes;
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
