import { Failure } from "./failure";
import { sampleOf } from "./sample";
import { MAX_OUTPUT_TOKENS, type Script } from "./script";

const BYTES_PER_TOKEN = 4;
const MAX_SCHEMA_LENGTH = 100_000;
/** Sixteen tokens, repeated for longer answers. */
const SENTENCE = "Hello from the Sluice simulator, which stands in for providers. ";

/** What a request asks of the model, in any protocol. */
export interface Asked {
  script: Script;
  /** Per answer. */
  cap?: number | null;
  answers?: number;
  /** The tool to call: given when one is offered, and the input does not end with a tool's result. */
  tool?: { name: string; schema?: unknown };
  /** The JSON schema that the answer must fit. */
  schema?: unknown;
}

/** The tool that `choice` names, or else the first. After a tool's result the model answers, unless it is forced. */
export function toolToCall(
  tools: { name?: string; parameters?: unknown }[] | undefined,
  choice: string | { name?: string } | null | undefined,
  afterResult: boolean,
): Asked["tool"] {
  const named = typeof choice === "object" ? choice?.name : undefined;
  if (choice === "none" || (afterResult && choice !== "required" && !named)) return undefined;
  const tool = named ? tools?.find(({ name }) => name === named) : tools?.[0];
  return tool?.name ? { name: tool.name.slice(0, 128), schema: tool.parameters } : undefined;
}

export function tokensIn(texts: (string | null | undefined)[]): number {
  return Math.ceil(texts.reduce((sum, text) => sum + Buffer.byteLength(text ?? ""), 0) / BYTES_PER_TOKEN);
}

/** What the model says in one answer: a sentence, JSON that fits a schema, or the arguments of a tool. */
export class Output {
  readonly text: string;
  readonly tokens: number;
  /** It ran into the cap. */
  readonly cutShort: boolean;
  /** The tool that `text` holds the arguments for. */
  readonly toolName: string | undefined;

  constructor({ script, cap, answers = 1, tool, schema }: Asked) {
    const json = tool || schema ? jsonFor(tool ? tool.schema : schema) : null;
    const wanted = json ? tokensIn([json]) : (script.outputTokens ?? tokensIn([SENTENCE]));
    this.tokens = Math.min(wanted, Math.floor(MAX_OUTPUT_TOKENS / answers), cap ?? wanted);
    this.cutShort = this.tokens < wanted;
    const length = this.tokens * BYTES_PER_TOKEN;
    this.text = json ? json.slice(0, length) : "".padEnd(length, SENTENCE);
    this.toolName = tool?.name;
  }

  token(position: number): string {
    return this.text.slice(position * BYTES_PER_TOKEN, (position + 1) * BYTES_PER_TOKEN);
  }
}

function jsonFor(schema: unknown): string {
  if (JSON.stringify(schema ?? {}).length > MAX_SCHEMA_LENGTH) {
    throw new Failure(400, "invalid_value", `A schema may have at most ${MAX_SCHEMA_LENGTH} characters.`);
  }
  return JSON.stringify(sampleOf(schema) ?? null);
}
