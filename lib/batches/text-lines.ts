import { MOST_BATCH_BYTES } from "@/lib/core/batches";
import { TOO_LARGE } from "./bounds";
import { BadLine } from "./input";

const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const PIECE_BYTES = 64 * 1024;
const HEAD_BYTES = 4;
/** By a file's first bytes, in hexadecimal. */
const UTF16: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };
const NOT_TEXT: [RegExp, string][] = [
  [/^1f8b/, "is compressed with gzip. Unpack it first"],
  [/^504b0304/, "is a zip archive or a spreadsheet. Upload plain JSON Lines"],
  [
    /^(fffe0000|0000feff|..00..00|00..00..)/,
    "is UTF-32, or UTF-16 without a byte order mark. Save it as UTF-8",
  ],
];

/** In small pieces, the first of which holds the file's head. */
async function* inPieces(source: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  let head: Buffer | null = Buffer.alloc(0);
  let bytes = 0;
  for await (const chunk of source) {
    if ((bytes += chunk.length) > MOST_BATCH_BYTES) throw new BadLine("file_too_large", TOO_LARGE);
    const whole: Buffer = head
      ? Buffer.concat([head, chunk])
      : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    head = bytes < HEAD_BYTES ? whole : null;
    for (let at = 0; !head && at < whole.length; at += PIECE_BYTES)
      yield whole.subarray(at, at + PIECE_BYTES);
  }
  if (head) yield head;
}

function decoderFor(first: Buffer): TextDecoder | null {
  const head = first.toString("hex", 0, HEAD_BYTES);
  const encoding = head !== "fffe0000" && UTF16[head.slice(0, 4)];
  if (encoding) return new TextDecoder(encoding, { fatal: true });
  const fault = NOT_TEXT.find(([pattern]) => pattern.test(head));
  if (fault) throw new BadLine("invalid_file_format", `The file ${fault[1]}.`);
  return null;
}

function transcode(decoder: TextDecoder, piece?: Buffer): Buffer {
  try {
    return Buffer.from(decoder.decode(piece, { stream: !!piece }));
  } catch {
    throw new BadLine(
      "invalid_file_format",
      "The file begins as UTF-16, but does not go on so. Save it as UTF-8.",
    );
  }
}

/** A file's text, in pieces. Throws a BadLine for what is wrong with the file as a whole. */
export async function* asUtf8(source: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  let decoder: TextDecoder | null | undefined;
  for await (const piece of inPieces(source)) {
    if (decoder === undefined) decoder = decoderFor(piece);
    yield decoder ? transcode(decoder, piece) : piece;
  }
  if (decoder) yield transcode(decoder);
}

/** In place. In JSON a line break can only be space between values, so a space does as well. */
export function onOneLine(json: Buffer): Buffer {
  for (const byte of [LF, CR])
    for (let at = json.indexOf(byte); at >= 0; at = json.indexOf(byte, at)) json[at] = SPACE;
  return json;
}

export interface TextLine {
  number: number;
  /** Null if it is too long. */
  bytes: Buffer | null;
}

/** Cuts at LF, CRLF or CR. Lines of nothing but space and control characters are counted, and left out. */
export class LineCutter {
  private number = 1;
  private pieces: Buffer[] = [];
  private length = 0;
  private afterCr = false;

  constructor(private readonly longest: number) {}

  push(piece: Buffer): TextLine[] {
    const lines: TextLine[] = [];
    let start = this.length > 0 ? 0 : -1;
    for (let at = 0; at < piece.length; at++) {
      const byte = piece[at]!;
      if (byte > SPACE) {
        if (start < 0) start = at;
      } else if (byte === LF || byte === CR) {
        if (start >= 0) lines.push(...this.end(piece.subarray(start, at)));
        if (byte === CR || !(at === 0 ? this.afterCr : piece[at - 1] === CR)) this.number++;
        start = -1;
      }
    }
    if (start >= 0) this.keep(piece.subarray(start));
    if (piece.length > 0) this.afterCr = piece.at(-1) === CR;
    return lines;
  }

  /** The line that is open, if any. */
  end(last?: Buffer): TextLine[] {
    if (last) this.keep(last);
    const { number, pieces, length } = this;
    this.pieces = [];
    this.length = 0;
    if (length === 0) return [];
    return [
      {
        number,
        bytes: length > this.longest ? null : pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces),
      },
    ];
  }

  private keep(piece: Buffer): void {
    if ((this.length += piece.length) > this.longest) this.pieces = [];
    else this.pieces.push(piece);
  }
}
