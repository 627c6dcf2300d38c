import type { JsonObject } from "@/lib/protocols/json";
import { skim, type Wanted } from "@/lib/protocols/skim";
import { LineCutter, onOneLine, type TextLine } from "../text-lines";
import { cleanMessage, send, type ProviderRequest } from "./requests";
import type { Link } from "./types";

const MAX_LINE_BYTES = 128 * 2 ** 20;

/** `body` between two texts, on one line. */
export function wrapped(before: string, body: Buffer, after: string): Buffer {
  const line = Buffer.concat([Buffer.from(before), body, Buffer.from(after)]);
  const start = Buffer.byteLength(before);
  onOneLine(line.subarray(start, start + body.length));
  return line;
}

async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<TextLine> {
  const cutter = new LineCutter(MAX_LINE_BYTES);
  for await (const chunk of chunks) yield* cutter.push(chunk);
  yield* cutter.end();
}

/** The `members` of each line of a file of results. */
export async function* download(
  link: Link,
  request: ProviderRequest,
  members: Wanted,
): AsyncGenerator<JsonObject> {
  for await (const { bytes } of linesOf((await send(link, request)).body)) {
    if (!bytes) throw new Error("A line of the provider's results is larger than 128 MB.");
    const { fields, whole } = skim(bytes, members);
    // To pass over it would leave an answer unpaid, or have its line run twice.
    if (!whole) throw new Error("A line of the provider's results is not a JSON object.");
    yield fields;
  }
}

/** An error as a body, with secrets removed from every text in it. */
export function errorBytes(link: Link, error: object): Buffer {
  const clean = (_: string, value: unknown): unknown =>
    typeof value === "string" ? cleanMessage(link, value) : value;
  return Buffer.from(JSON.stringify(error, clean));
}
