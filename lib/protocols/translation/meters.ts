import { tokensOf } from "@/lib/core/usage";
import { FrameSplitter, NO_BYTES, readEvent } from "../sse";
import type { Metering, StreamMeter } from "../types";
import { Answer, type AnswerReader, type AnswerWriter, type Ending } from "./answer";
import { parseExact, writeExact } from "./exact-json";

const TOO_LARGE = "The provider's answer is too long or too deeply nested to translate.";

type ReaderFor = (answer: Answer) => AnswerReader;

function failed(metering: Metering, message: string): Metering {
  return { ...metering, complete: false, error: { message, code: "untranslatable_answer" } };
}

/** The counts that the client sees are the ones that it is charged for. */
function endOf(answer: Answer, { usage }: Metering): Ending {
  return answer.end(usage && tokensOf(usage.iterations));
}

/** Adds the client's answer to what the target's own meter made of `body`. */
export function translateAnswer(
  body: Buffer,
  metering: Metering,
  readerFor: ReaderFor,
  writer: AnswerWriter,
): Metering {
  if (!metering.complete) return metering;
  const answer = new Answer();
  try {
    const fields = parseExact(body.toString());
    if (!fields) return failed(metering, "The provider's answer is not a JSON object.");
    const reader = readerFor(answer);
    reader.whole(fields);
    reader.flush?.();
    if (answer.failure) return failed(metering, answer.failure);
    const whole = writer.whole(endOf(answer, metering));
    if (!whole) return failed(metering, "The model called a tool with arguments that are not a JSON object.");
    return Object.assign(metering, { answer: Buffer.from(writeExact(whole)) });
  } catch {
    return failed(metering, TOO_LARGE);
  }
}

/** Rewrites the frames that the target's own meter relays, and withholds the client's last ones. */
export class TranslatedStream implements StreamMeter {
  private readonly answer: Answer;
  private readonly reader: AnswerReader;
  private readonly splitter = new FrameSplitter((_text, frame) => {
    this.frames += this.translate(frame) || this.writer.keepAlive;
    return false;
  });
  private frames = "";
  private started = false;

  constructor(
    private readonly meter: StreamMeter,
    readerFor: ReaderFor,
    private readonly writer: AnswerWriter,
  ) {
    this.answer = new Answer(writer);
    this.reader = readerFor(this.answer);
  }

  get ended(): boolean {
    return this.meter.ended;
  }

  push(chunk: Buffer): Buffer | null {
    const relayed = this.meter.push(chunk);
    if (relayed) this.splitter.push(relayed);
    const { frames } = this;
    this.frames = "";
    return frames ? Buffer.from(frames) : null;
  }

  finish(cleanly: boolean): { metering: Metering; tail: Buffer } {
    const { metering, tail } = this.meter.finish(cleanly);
    if (!metering.complete) return { metering, tail: NO_BYTES };
    try {
      this.splitter.push(tail);
      this.frames += this.translate(this.splitter.takeRest());
      this.reader.flush?.();
    } catch {
      this.answer.failure = TOO_LARGE;
    }
    if (this.answer.failure) return { metering: failed(metering, this.answer.failure), tail: NO_BYTES };
    const ending = endOf(this.answer, metering);
    return { metering, tail: Buffer.from(this.frames + this.answer.takeFrames() + this.writer.end(ending)) };
  }

  private translate(frame: Buffer): string {
    const start = this.started ? "" : this.writer.start();
    this.started = true;
    const event = parseExact(readEvent(frame).data);
    if (event) this.reader.event(event);
    return start + this.answer.takeFrames();
  }
}
