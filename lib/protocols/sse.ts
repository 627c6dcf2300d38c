export const MAX_FRAME_BYTES = 16 * 2 ** 20;

export const NO_BYTES: Buffer = Buffer.alloc(0);

/**
 * A blank line, after any mix of line endings. A CR that follows an LF waits for the next byte,
 * so that a cut inside the last CRLF does not part the frame from its LF.
 */
const FRAME_END = /\n\n|\r\r\n?|\n\r(?:\n|(?=[^]))/g;
const FRAME_END_LOOKBACK = 2;

/** Decides whether a frame is relayed. `text` is its bytes as Latin-1: fit for searching, with equal offsets. */
type FrameFilter = (text: string, bytes: Buffer) => boolean;

/** Cuts a stream of server-sent events into whole frames, wherever the network cut it. */
export class FrameSplitter {
  /** The unfinished frame, in a buffer that doubles so that small pieces cost linear time. */
  private pending = NO_BYTES;
  private pendingBytes = 0;

  constructor(private readonly filter: FrameFilter) {}

  /** The frames that `chunk` completes and the filter keeps. Throws when a frame outgrows the limit. */
  push(chunk: Buffer): Buffer | null {
    if (this.pendingBytes === 0) return this.split(chunk);
    const searchFrom = Math.max(0, this.pendingBytes - FRAME_END_LOOKBACK);
    this.keep(chunk);
    FRAME_END.lastIndex = 0;
    if (FRAME_END.test(this.pending.toString("latin1", searchFrom, this.pendingBytes))) {
      return this.split(this.takeRest());
    }
    this.checkSize(this.pendingBytes);
    return null;
  }

  /** Gives up the bytes that no blank line has followed yet. */
  takeRest(): Buffer {
    const rest = this.pending.subarray(0, this.pendingBytes);
    this.pending = NO_BYTES;
    this.pendingBytes = 0;
    return rest;
  }

  private split(bytes: Buffer): Buffer | null {
    const text = bytes.toString("latin1");
    const runs: Buffer[] = [];
    let runStart = 0;
    let start = 0;
    for (FRAME_END.lastIndex = 0; FRAME_END.test(text); FRAME_END.lastIndex = start) {
      const end = FRAME_END.lastIndex;
      this.checkSize(end - start);
      // Usually a chunk is one whole frame.
      if (end - start === bytes.length) return this.filter(text, bytes) ? bytes : null;
      if (!this.filter(text.slice(start, end), bytes.subarray(start, end))) {
        if (start > runStart) runs.push(bytes.subarray(runStart, start));
        runStart = end;
      }
      start = end;
    }
    if (start > runStart) runs.push(bytes.subarray(runStart, start));
    if (start < bytes.length) {
      this.checkSize(bytes.length - start);
      this.keep(bytes.subarray(start));
    }
    return runs.length > 1 ? Buffer.concat(runs) : (runs[0] ?? null);
  }

  private keep(bytes: Buffer): void {
    const size = this.pendingBytes + bytes.length;
    if (size > this.pending.length) {
      const grown = Buffer.allocUnsafe(2 * size);
      this.pending.copy(grown, 0, 0, this.pendingBytes);
      this.pending = grown;
    }
    bytes.copy(this.pending, this.pendingBytes);
    this.pendingBytes = size;
  }

  private checkSize(frameBytes: number): void {
    if (frameBytes <= MAX_FRAME_BYTES) return;
    this.takeRest();
    throw new RangeError(`The provider sent an event of more than ${MAX_FRAME_BYTES / 2 ** 20} MB`);
  }
}

interface ServerEvent {
  name: string | null;
  data: string;
}

export function readEvent(frame: Buffer): ServerEvent {
  let name: string | null = null;
  const data: string[] = [];
  // Trimming also drops the byte order mark that may open a stream.
  for (const line of frame
    .toString()
    .trim()
    .split(/[\r\n]+/)) {
    if (line.startsWith("data:")) data.push(line.slice("data:".length));
    else if (line.startsWith("event:")) name = line.slice("event:".length).trim();
  }
  return { name, data: data.join("\n").trim() };
}
