import { simulateAnthropic } from "./anthropic/protocol";
import { anthropicBatchRoutes } from "./batches/anthropic";
import type { Batches } from "./batches/batches";
import { geminiBatchRoutes } from "./batches/gemini";
import { openaiBatchRoutes } from "./batches/openai";
import { simulateGemini } from "./gemini/protocol";
import { anthropicObjectRoutes } from "./objects/anthropic";
import { geminiObjectRoutes } from "./objects/gemini";
import { openaiObjectRoutes, type Files } from "./objects/openai";
import type { StoredFile } from "./objects/routes";
import { simulateOpenai } from "./openai/protocol";
import { Store } from "./store";
import type { Head, Route, SimulatedProtocol } from "./types";

/** Each simulator has its own, with its own stored objects. OpenAI's is last, because its SDK has no mark of its own. */
export function simulatedProtocols(batches: Batches): SimulatedProtocol[] {
  const geminiFiles = new Store<StoredFile>("file");
  const openaiFiles: Files = new Store("file");
  const storing = (protocol: SimulatedProtocol, routes: Route[]): SimulatedProtocol => ({
    ...protocol,
    routes: [...protocol.routes, ...routes],
  });
  return [
    storing(simulateAnthropic(), [...anthropicObjectRoutes(), ...anthropicBatchRoutes(batches)]),
    storing(simulateGemini(), [
      ...geminiObjectRoutes(geminiFiles),
      ...geminiBatchRoutes(batches, geminiFiles),
    ]),
    storing(simulateOpenai(), [
      ...openaiObjectRoutes(openaiFiles),
      ...openaiBatchRoutes(batches, openaiFiles),
    ]),
  ];
}

/** Goes by the path, and by the SDK's marks where protocols share the path or none has it. */
export function destinationOf(
  protocols: SimulatedProtocol[],
  method: string | undefined,
  head: Head,
): { protocol: SimulatedProtocol; route?: Route } {
  const all = protocols.map((protocol) => ({
    protocol,
    route: protocol.routes.find((route) => route.method === method && route.path.test(head.path)),
  }));
  const serving = all.filter(({ route }) => route);
  const candidates = serving.length > 0 ? serving : all;
  return candidates.find(({ protocol }) => protocol.recognises(head)) ?? candidates[0]!;
}
