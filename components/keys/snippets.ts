import type { Protocol } from "@/lib/contracts/documents";

export const LANGUAGES = ["curl", "TypeScript", "Python"] as const;
export type Language = (typeof LANGUAGES)[number];

interface FirstCall {
  origin: string;
  secret?: string;
  model: string;
  /** An output cap that the model allows, for the protocol that requires one. */
  maxTokens: number;
}

export const KEY_VARIABLE = "LLM_API_KEY";

export const INSTALL: Record<Protocol, Record<Exclude<Language, "curl">, string>> = {
  openai: { TypeScript: "npm install openai", Python: "pip install openai" },
  anthropic: { TypeScript: "npm install @anthropic-ai/sdk", Python: "pip install anthropic" },
  gemini: { TypeScript: "npm install @google/genai", Python: "pip install google-genai" },
};

const inShell = (secret?: string): string => secret ?? `$${KEY_VARIABLE}`;
const inTypeScript = (secret?: string): string =>
  secret ? `"${secret}"` : `process.env.${KEY_VARIABLE} ?? ""`;
const inPython = (secret?: string): string => (secret ? `"${secret}"` : `os.environ["${KEY_VARIABLE}"]`);
const pythonImports = (secret?: string): string => (secret ? "" : "import os\n");

// Neither a secret nor a model id can hold a quote, so both go in as they are.
export const SNIPPETS: Record<Protocol, (call: FirstCall) => Record<Language, string>> = {
  openai: ({ origin, secret, model }) => ({
    curl: `curl ${origin}/v1/chat/completions \\
  -H "Authorization: Bearer ${inShell(secret)}" \\
  -H "Content-Type: application/json" \\
  -d '{"model": "${model}", "messages": [{"role": "user", "content": "Hello"}]}'`,

    TypeScript: `import OpenAI from "openai";

const client = new OpenAI({
  baseURL: "${origin}/v1",
  apiKey: ${inTypeScript(secret)},
});
const answer = await client.chat.completions.create({
  model: "${model}",
  messages: [{ role: "user", content: "Hello" }],
});
console.log(answer.choices[0].message.content);`,

    Python: `${pythonImports(secret)}from openai import OpenAI

client = OpenAI(
    base_url="${origin}/v1",
    api_key=${inPython(secret)},
)
answer = client.chat.completions.create(
    model="${model}",
    messages=[{"role": "user", "content": "Hello"}],
)
print(answer.choices[0].message.content)`,
  }),

  anthropic: ({ origin, secret, model, maxTokens }) => ({
    curl: `curl ${origin}/v1/messages \\
  -H "x-api-key: ${inShell(secret)}" \\
  -H "anthropic-version: 2023-06-01" \\
  -H "Content-Type: application/json" \\
  -d '{"model": "${model}", "max_tokens": ${maxTokens},
       "messages": [{"role": "user", "content": "Hello"}]}'`,

    TypeScript: `import Anthropic from "@anthropic-ai/sdk";

const client = new Anthropic({
  baseURL: "${origin}",
  apiKey: ${inTypeScript(secret)},
});
const answer = await client.messages.create({
  model: "${model}",
  max_tokens: ${maxTokens},
  messages: [{ role: "user", content: "Hello" }],
});
console.log(answer.content);`,

    Python: `${pythonImports(secret)}from anthropic import Anthropic

client = Anthropic(
    base_url="${origin}",
    api_key=${inPython(secret)},
)
answer = client.messages.create(
    model="${model}",
    max_tokens=${maxTokens},
    messages=[{"role": "user", "content": "Hello"}],
)
print(answer.content)`,
  }),

  gemini: ({ origin, secret, model }) => ({
    curl: `curl ${origin}/v1beta/models/${model}:generateContent \\
  -H "x-goog-api-key: ${inShell(secret)}" \\
  -H "Content-Type: application/json" \\
  -d '{"contents": [{"role": "user", "parts": [{"text": "Hello"}]}]}'`,

    TypeScript: `import { GoogleGenAI } from "@google/genai";

const client = new GoogleGenAI({
  httpOptions: { baseUrl: "${origin}" },
  apiKey: ${inTypeScript(secret)},
});
const answer = await client.models.generateContent({
  model: "${model}",
  contents: "Hello",
});
console.log(answer.text);`,

    Python: `${pythonImports(secret)}from google import genai

client = genai.Client(
    http_options={"base_url": "${origin}"},
    api_key=${inPython(secret)},
)
answer = client.models.generate_content(model="${model}", contents="Hello")
print(answer.text)`,
  }),
};
