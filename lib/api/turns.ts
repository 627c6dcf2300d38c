import { setImmediate } from "node:timers/promises";
import type { Download } from "@/lib/contracts/route";
import { SluiceError } from "@/lib/core/errors";

/** Half of the pool for reports, so that no one tenant has all of it. */
export const READS_AT_ONCE = 2;
export const MOST_READS_WAITING = 100;

interface Line {
  running: number;
  waiting: (() => void)[];
}

const lines = new Map<string, Line>();

async function inTurn<T>(reader: string, read: () => Promise<T>): Promise<T> {
  const line = lines.get(reader) ?? { running: 0, waiting: [] };
  lines.set(reader, line);
  if (line.running < READS_AT_ONCE) line.running++;
  else await new Promise<void>((resolve) => line.waiting.push(resolve));
  try {
    return await read();
  } finally {
    const next = line.waiting.shift();
    if (next) next();
    else if (--line.running === 0) lines.delete(reader);
  }
}

/** Runs a few of one reader's requests at a time, and refuses those that would wait behind too many. */
export async function readInTurn<T>(reader: string, read: () => Promise<T>): Promise<T> {
  if ((lines.get(reader)?.waiting.length ?? 0) < MOST_READS_WAITING) return inTurn(reader, read);
  throw new SluiceError(
    "too_many_attempts",
    `${MOST_READS_WAITING} of your requests are already waiting for their turn. Send fewer at once.`,
  );
}

/** Between pieces the thread serves others, sends the last piece, and notices a client that has left. */
export async function* bytesOf(body: Download["body"]): AsyncGenerator<Uint8Array> {
  for await (const chunk of body instanceof Uint8Array ? [body] : body) {
    yield Buffer.from(chunk);
    await setImmediate();
  }
}

/** A file takes a turn for each piece, so that a slow download holds none. */
export async function* piecesInTurn<T>(reader: string, pieces: AsyncGenerator<T>): AsyncGenerator<T> {
  try {
    for (;;) {
      const piece = await inTurn(reader, () => pieces.next());
      if (piece.done) return;
      yield piece.value;
    }
  } finally {
    await pieces.return(undefined);
  }
}
