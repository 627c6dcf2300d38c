import type { Protocol } from "@/lib/contracts/documents";
import { agentConversation, longChat, pictureQuestion } from "./conversation";

/** What the provider reports for every call. */
export const INPUT_TOKENS = 250;
export const OUTPUT_TOKENS = 100;

export const modelOf = (protocol: Protocol): string => `bench-${protocol}`;

export interface Workload {
  /** The same work in another protocol has the same name. */
  name: string;
  endpoint: EndpointName;
  connections: number;
  path: string;
  body: Buffer;
  /** Gives each call its credential, in place of the target's headers. */
  credential?: () => string;
}

const SYSTEM = "You are a careful assistant.";
const PARAGRAPH =
  'The invoice lists "net 30" terms, and a late fee of 1.5% a month.\n' +
  "Summarise each clause in plain words, then note what a buyer should ask about. " +
  "Lieferung frei Haus, zzgl. 19 % USt. für Bestellungen über 200 €. ";

type Request = (prompt: string, stream: boolean) => [path: string, body: object];

/** `stream` comes first in each body, where the provider looks for it. */
const REQUESTS = {
  chat: (content, stream) => [
    "/v1/chat/completions",
    {
      stream,
      model: modelOf("openai"),
      max_tokens: 256,
      messages: [
        { role: "system", content: SYSTEM },
        { role: "user", content },
      ],
    },
  ],
  responses: (content, stream) => [
    "/v1/responses",
    {
      stream,
      model: modelOf("openai"),
      max_output_tokens: 256,
      instructions: SYSTEM,
      input: [{ role: "user", content }],
    },
  ],
  messages: (content, stream) => [
    "/v1/messages",
    {
      stream,
      model: modelOf("anthropic"),
      max_tokens: 256,
      system: SYSTEM,
      messages: [{ role: "user", content }],
    },
  ],
  generateContent: (text, stream) => [
    `/v1/models/${modelOf("gemini")}:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`,
    {
      generationConfig: { maxOutputTokens: 256 },
      systemInstruction: { parts: [{ text: SYSTEM }] },
      contents: [{ role: "user", parts: [{ text }] }],
    },
  ],
} satisfies Record<string, Request>;

export type EndpointName = keyof typeof REQUESTS;
export const ENDPOINTS = Object.keys(REQUESTS) as EndpointName[];

const WORK = [
  { name: "1 KB prompts", connections: 64, promptBytes: 1000, stream: false },
  { name: "200 KB prompts", connections: 64, promptBytes: 200_000, stream: false },
  { name: "streams of 100 frames", connections: 64, promptBytes: 1000, stream: true },
  { name: "one connection", connections: 1, promptBytes: 1000, stream: false },
];

/** The prompts are prose, with the quotes, line breaks and accents that real ones have. */
export function workloadsOf(endpoint: EndpointName): Workload[] {
  return WORK.map(({ name, connections, promptBytes, stream }) => {
    const [path, body] = REQUESTS[endpoint](
      PARAGRAPH.repeat(Math.ceil(promptBytes / Buffer.byteLength(PARAGRAPH))),
      stream,
    );
    return { name, endpoint, connections, path, body: Buffer.from(JSON.stringify(body)) };
  });
}

function chatWith(name: string, fields: object): Workload {
  const plain = workloadsOf("chat")[0]!;
  return {
    ...plain,
    name,
    body: Buffer.from(JSON.stringify({ ...JSON.parse(plain.body.toString()), ...fields })),
  };
}

export const agentWorkload = (): Workload =>
  chatWith("200 KB of an agent's conversation", agentConversation());

/** As Python's `json.dumps` writes it by default, with all that is not ASCII escaped. */
export function escapedWorkload(): Workload {
  const plain = agentWorkload();
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const body = Buffer.from(plain.body.toString().replace(/[\u0080-\uffff]/g, escape));
  return { ...plain, name: "200 KB of that conversation, escaped", body };
}

export const longChatWorkload = (): Workload => chatWith("200 KB of short messages", longChat());

export const pictureWorkload = (): Workload => chatWith("200 KB with a picture", pictureQuestion());

export const translatedWorkload = (): Workload =>
  chatWith("translated calls", { model: modelOf("anthropic") });
