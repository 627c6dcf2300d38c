import type { Protocol } from "@/lib/contracts/documents";
import { Refusal } from "@/lib/core/refusals";
import type { JsonObject } from "../json";
import { forgetFields, NOT_JSON } from "../json-body";
import { specOf } from "../protocols";
import type { CallRequest, Incoming } from "../types";
import type { Answer, AnswerReader, AnswerWriter } from "./answer";
import { ChatWriter } from "./clients/chat-answer";
import { readChat } from "./clients/chat-request";
import { Fields } from "./clients/fields";
import { MessagesWriter } from "./clients/messages-answer";
import { readMessages } from "./clients/messages-request";
import { ResponsesWriter } from "./clients/responses-answer";
import { readResponses } from "./clients/responses-request";
import { untranslatable, type Conversation } from "./conversation";
import { parseExact, writeExact } from "./exact-json";
import { translateAnswer, TranslatedStream } from "./meters";
import { AnthropicReader } from "./targets/anthropic-answer";
import { writeAnthropic } from "./targets/anthropic-request";
import { GeminiReader } from "./targets/gemini-answer";
import { writeGemini } from "./targets/gemini-request";
import { OpenaiReader } from "./targets/openai-answer";
import { writeOpenai } from "./targets/openai-request";

interface Client {
  read(request: Fields): Conversation;
  Writer: new (request: JsonObject) => AnswerWriter;
}

interface Target {
  /** The model in a path is a placeholder: `pathFor` writes the provider's own. */
  path(stream: boolean): string;
  /** Leaves the output cap to the target's own `bodyFor`. */
  write(conversation: Conversation): object;
  Reader: new (answer: Answer, conversation: Conversation) => AnswerReader;
  /** For a protocol that requires a cap, when neither the client nor the gateway has one. */
  defaultCap?: number;
}

const CLIENTS: Record<string, Client> = {
  chat: { read: readChat, Writer: ChatWriter },
  responses: { read: readResponses, Writer: ResponsesWriter },
  messages: { read: readMessages, Writer: MessagesWriter },
};

const TARGETS: Record<Protocol, Target> = {
  openai: { path: () => "/v1/chat/completions", write: writeOpenai, Reader: OpenaiReader },
  anthropic: { path: () => "/v1/messages", write: writeAnthropic, Reader: AnthropicReader, defaultCap: 4096 },
  gemini: {
    path: (stream) => `/v1beta/models/model:${stream ? "streamGenerateContent" : "generateContent"}`,
    write: writeGemini,
    Reader: GeminiReader,
  },
};

/** The endpoints whose clients can reach other protocols. */
export const TRANSLATED_ENDPOINTS: ReadonlySet<string> = new Set(Object.keys(CLIENTS));

/**
 * A request that its own endpoint has read, as a call to a provider of another protocol. Throws an
 * "untranslatable" Refusal if that protocol cannot express it.
 */
export function translate(endpoint: string, body: Buffer, incoming: Incoming, to: Protocol): CallRequest {
  const client = CLIENTS[endpoint]!;
  const target = TARGETS[to];
  const fields = parseExact(body.toString());
  // The first reading did not look inside the texts.
  if (!fields) throw NOT_JSON;
  const conversation = Fields.read(fields, "", client.read);
  if (
    conversation.tools.length === 0 &&
    conversation.toolChoice !== "auto" &&
    conversation.toolChoice !== "none"
  ) {
    throw untranslatable("tool_choice", "there is no tool to choose");
  }
  const request = readAs(to, conversation, incoming);
  const { model, stream, outputCap, endUser } = conversation;
  const { prompt, answers, hostedTools, needs, free, background, objects, headers } = request;
  const readerFor = (answer: Answer): AnswerReader => new target.Reader(answer, conversation);
  let streamWriter: AnswerWriter | undefined;
  return {
    model,
    stream,
    outputCap,
    endUser,
    prompt,
    answers,
    hostedTools,
    needs,
    free,
    background,
    objects,
    headers,
    pathFor: (dispatch) => request.pathFor(dispatch),
    bodyFor(dispatch) {
      const caps = [outputCap, dispatch.outputCap].filter((cap) => cap !== null);
      const cap = caps.length > 0 ? Math.min(...caps) : (target.defaultCap ?? null);
      return request.bodyFor({ ...dispatch, outputCap: cap });
    },
    forget() {
      request.forget?.();
      forgetFields(fields);
      conversation.turns = [];
      conversation.tools = [];
    },
    meterAnswer: (answer) =>
      translateAnswer(answer, request.meterAnswer(answer), readerFor, new client.Writer(fields)),
    meterStream() {
      streamWriter = new client.Writer(fields);
      return new TranslatedStream(request.meterStream(), readerFor, streamWriter);
    },
    // The provider's `type` and `param` mean nothing in the client's protocol.
    errorFrame: (status, { message, code }) =>
      (streamWriter ?? new client.Writer(fields)).error(status, { message, code }),
  };
}

/** The target's own reader measures what the provider will really be sent. It sees none of the client's headers. */
function readAs(to: Protocol, conversation: Conversation, { method }: Incoming): CallRequest {
  const target = TARGETS[to];
  const path = target.path(conversation.stream);
  const body = Buffer.from(writeExact(target.write(conversation)));
  const endpoint = specOf(to).endpoints.find((each) => each.path.test(path))!;
  try {
    return endpoint.read(body, { method, path, query: "alt=sse", header: () => undefined });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw untranslatable(
      error.details.param ?? "body",
      `once translated, ${error.message.replace(/\.$/, "")}`,
    );
  }
}
