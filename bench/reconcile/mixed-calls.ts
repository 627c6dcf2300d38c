import { Pool } from "undici";
import type { ListPrices } from "@/lib/simulator/bill/bill";
import { startSimulator, type Simulator } from "@/lib/simulator/server";

type Api = (method: string, path: string, body?: object) => Promise<unknown>;

export const ADMIN_KEY = "sk-admin-of-the-simulator";
const CONNECTIONS = 32;
const LONG_CONTEXT = 200_000;

const prices = (
  input: string,
  cacheRead: string,
  cacheWrite: string,
  cacheWriteLong: string,
  output: string,
): ListPrices => ({
  input,
  cacheRead,
  cacheWrite,
  cacheWriteLong,
  output,
});

/** One provider and one model for each protocol. The odd decimals make Sluice round, which the simulator never does. */
const OFFERS = {
  openai: {
    model: "gpt-mixed",
    billedAs: "gpt-mixed-2026-08-06",
    base: prices("1.234567", "0.123457", "1.543209", "3.086418", "9.87"),
    long: prices("2.469134", "0.246914", "3.086418", "6.172836", "14.805"),
  },
  anthropic: {
    model: "claude-mixed-5-5",
    billedAs: "claude-mixed-5-5-20260929",
    base: prices("3", "0.15", "3.75", "6", "15"),
    long: prices("6", "0.3", "7.5", "12", "22.5"),
  },
  gemini: {
    model: "gemini-mixed",
    billedAs: "gemini-mixed",
    base: prices("0.0375", "0.009375", "0.0375", "0.0375", "2.5"),
    long: prices("0.075", "0.01875", "0.075", "0.075", "3.75"),
  },
};
type Vendor = keyof typeof OFFERS;
export const VENDORS = Object.keys(OFFERS) as Vendor[];

/** A simulator that keeps a bill, behind a provider and a model that are both called `id`. */
export async function addBilledProvider(
  api: Api,
  vendor: Vendor,
  id: string = vendor,
): Promise<Simulator & { list: ListPrices }> {
  const { model, billedAs, base, long } = OFFERS[vendor];
  const tier = { ...long, over: LONG_CONTEXT };
  const list = { ...base, billedAs, longContext: tier };
  const simulator = await startSimulator({ bill: { adminKey: ADMIN_KEY, prices: { [model]: list } } });
  await api("PUT", `/providers/${id}`, {
    protocol: vendor,
    baseUrl: simulator.urlFor(vendor),
    apiKey: "any",
  });
  const routes = [{ provider: id, model, prices: { ...base, longContext: [tier] } }];
  await api("PUT", `/models/${id}`, { maxOutputTokens: 8192, routes });
  return { ...simulator, list };
}

export async function exportOf(simulator: Simulator): Promise<string> {
  const headers = { authorization: `Bearer ${ADMIN_KEY}` };
  return (await fetch(new URL("/bill.csv", simulator.url), { headers })).text();
}

/** The same call for the same number. */
function callOf(index: number): { path: string; body: object; fails: boolean } {
  let state = index + 1;
  const upTo = (most: number): number => {
    state = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + 0x9e3779b9;
    return (state >>> 8) % (most + 1);
  };
  const sometimes = (oneIn: number, most: number): number => (upTo(oneIn - 1) === 0 ? upTo(most) : 0);
  const fresh = upTo(29) === 0 ? LONG_CONTEXT - 2 + upTo(4) : 1 + upTo(9000);
  const [read, short, long] = [sometimes(2, 60_000), sometimes(5, 20_000), sometimes(9, 20_000)];
  const [answer, thought] = [1 + upTo(1500), sometimes(3, 4000)];
  const [stream, fails] = [upTo(1) === 0, upTo(39) === 0];
  const [prompt, output] = [fresh + read + short + long, answer + thought];
  const status = fails ? [400, 422][upTo(1)] : undefined;
  const told = (path: string, body: object, usage: object): ReturnType<typeof callOf> => ({
    path,
    body: { ...body, simulate: { outputTokens: 2, status, usage } },
    fails,
  });
  const messages = [{ role: "user", content: "Hello" }];
  const cached = {
    cached_tokens: read,
    cache_write_tokens: short + long,
    cache_write_tokens_details: { ttl_12h_tokens: long },
  };
  const reasoned = { reasoning_tokens: thought };
  switch (index % 6) {
    case 0:
      return told(
        "/v1/chat/completions",
        { model: "openai", messages, stream },
        {
          prompt_tokens: prompt,
          prompt_tokens_details: cached,
          completion_tokens: output,
          completion_tokens_details: reasoned,
        },
      );
    case 1:
      return told(
        "/v1/responses",
        { model: "openai", input: "Hello", store: false, stream },
        {
          input_tokens: prompt,
          input_tokens_details: cached,
          output_tokens: output,
          output_tokens_details: reasoned,
        },
      );
    case 2:
    case 3:
      return told(
        "/v1/messages",
        { model: "anthropic", max_tokens: 8000, messages, stream },
        {
          input_tokens: fresh,
          cache_read_input_tokens: read,
          cache_creation_input_tokens: short + long,
          cache_creation: { ephemeral_5m_input_tokens: short, ephemeral_1h_input_tokens: long },
          output_tokens: output,
          output_tokens_details: { thinking_tokens: thought },
        },
      );
    default:
      return told(
        `/v1beta/models/gemini:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`,
        { contents: [{ role: "user", parts: [{ text: "Hello" }] }] },
        {
          promptTokenCount: fresh + read,
          cachedContentTokenCount: read,
          candidatesTokenCount: answer,
          thoughtsTokenCount: thought,
          totalTokenCount: fresh + read + output,
        },
      );
  }
}

/** Sends them to the models named after VENDORS. Returns how many failed, as planned; any other outcome throws. */
export async function sendMixedCalls(origin: string, key: string, count: number): Promise<number> {
  const pool = new Pool(origin, { connections: CONNECTIONS });
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
  let [next, failed] = [0, 0];
  async function connection(): Promise<void> {
    while (next < count) {
      const { path, body, fails } = callOf(next++);
      const answer = await pool.request({ method: "POST", path, headers, body: JSON.stringify(body) });
      const text = await answer.body.text();
      if (fails !== (answer.statusCode !== 200))
        throw new Error(`${path} answered ${answer.statusCode}: ${text}`);
      if (fails) failed++;
    }
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, connection)).finally(() => pool.destroy());
  return failed;
}
