import { useEffect, useRef, useState } from "react";
import { api } from "@/components/data/api";
import { messageOf } from "@/lib/core/errors";

/** A question with its answer so far. */
export interface Turn {
  id: number;
  model: string;
  question: string;
  answer: string;
  state: "running" | "done" | "stopped" | "failed";
  error?: string;
  /** Set once the answer has begun, from when the call is sure to be booked. */
  callId?: string;
}

interface ChatOptions {
  model: string;
  system?: string;
  maxTokens: number;
}

interface Chat {
  turns: Turn[];
  running: boolean;
  send: (question: string, options: ChatOptions) => Promise<void>;
  stop: () => void;
  clear: () => void;
}

interface Chunk {
  choices?: { delta?: { content?: string | null; refusal?: string | null } }[];
  error?: { message: string };
}

async function* textOf(body: ReadableStream<BufferSource>): AsyncGenerator<string> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop()!;
    for (const data of lines.flatMap((line) => /^data: ?(.+)/s.exec(line)?.[1]?.trim() || [])) {
      if (data === "[DONE]") return;
      const { choices, error } = JSON.parse(data) as Chunk;
      if (error) throw new Error(error.message);
      yield choices?.[0]?.delta?.content ?? choices?.[0]?.delta?.refusal ?? "";
    }
  }
}

/** To the gateway at the page's own address, whichever process plays it. */
async function ask(tenant: string, body: object, signal: AbortSignal): Promise<Response> {
  const { token } = await api.createPlaygroundToken({ params: { tenant }, signal });
  const response = await fetch("/v1/chat/completions", {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });
  if (response.ok) return response;
  const { error } = (await response.json().catch(() => ({}))) as Chunk;
  throw new Error(error?.message ?? `The gateway answered with status ${response.status}.`);
}

function bodyFor(earlier: Turn[], question: string, { model, system, maxTokens }: ChatOptions): object {
  const messages = [
    ...(system?.trim() ? [{ role: "system", content: system }] : []),
    ...earlier
      .filter(({ answer }) => answer.trim())
      .flatMap((turn) => [
        { role: "user", content: turn.question },
        { role: "assistant", content: turn.answer },
      ]),
    { role: "user", content: question },
  ];
  return { model, messages, stream: true, max_completion_tokens: maxTokens };
}

/** A conversation that lives in the page alone. */
export function useChat(tenant: string): Chat {
  const [turns, setTurns] = useState<Turn[]>([]);
  const current = useRef<AbortController>(undefined);
  const lastId = useRef(0);
  const stop = (): void => current.current?.abort();
  useEffect(() => () => current.current?.abort(), []);

  async function send(question: string, options: ChatOptions): Promise<void> {
    const { signal } = (current.current = new AbortController());
    const id = ++lastId.current;
    const update = (change: Partial<Turn>): void =>
      setTurns((all) => all.map((turn) => (turn.id === id ? { ...turn, ...change } : turn)));
    setTurns([...turns, { id, model: options.model, question, answer: "", state: "running" }]);
    try {
      const response = await ask(tenant, bodyFor(turns, question, options), signal);
      update({ callId: response.headers.get("x-sluice-call-id") ?? undefined });
      let answer = "";
      for await (const text of textOf(response.body!)) update({ answer: (answer += text) });
      update({ state: "done" });
    } catch (error) {
      update(signal.aborted ? { state: "stopped" } : { state: "failed", error: messageOf(error) });
    }
  }

  function clear(): void {
    stop();
    setTurns([]);
  }

  return { turns, running: turns.at(-1)?.state === "running", send, stop, clear };
}
