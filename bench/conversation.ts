import { createHash } from "node:crypto";
import { seededRandom } from "./random";

const TOOLS = 20;
const TURNS = 50;
const SHORT_MESSAGES = 1600;
const IMAGE_BYTES = 150_000;

const WORDS = (
  "the a of to and in that is for with this not it be when should before after because test build request " +
  'handler retry timeout invoice customer migration index "pending" `null` 404 0.25 — it’s Größe über déjà ' +
  "año zażółć ошибка запрос 请求 超时 数据库 設定を確認 오류 خطأ ✅ 🚀 →"
).split(" ");
const NAMES = "order total user cache config path line entry result limit cursor draft".split(" ");
const VERBS = "read write search list run".split(" ");
const THINGS = "file issue table test".split(" ");

/** A coding agent's chat request of about 200 KB, in many short strings and a few long ones. Always the same. */
export function agentConversation(): { tools: object[]; messages: object[] } {
  const random = seededRandom("conversation");
  const pick = (from: string[]): string => from[Math.floor(random() * from.length)]!;
  /** Mostly near `least`, with a long tail. */
  const several = <Item>(least: number, most: number, make: (index: number) => Item): Item[] =>
    Array.from({ length: least + Math.floor(random() ** 3 * (most - least)) }, (_, index) => make(index));
  const sentence = (): string =>
    `${several(6, 30, () => WORDS[Math.floor(random() ** 2.5 * WORDS.length)]).join(" ")}.`;
  const prose = (most: number): string => several(1, most, sentence).join(" ");
  const codeLine = (): string =>
    pick([
      `\tconst ${pick(NAMES)} = await ${pick(VERBS)}("${pick(NAMES)}/${pick(THINGS)}.ts", { limit: ${Math.floor(random() * 500)} });`,
      `\tif (!/^\\w+\\.\\d{2}$/.test(${pick(NAMES)}.id)) throw new Error(\`No \${${pick(NAMES)}}\`);`,
      `\treturn ${pick(NAMES)}s.map((each) => each["${pick(NAMES)}"] ?? []);`,
      `\t// ${sentence()}`,
      "}",
    ]);
  const code = (most: number): string => several(2, most, codeLine).join("\n");

  const names = Array.from(
    { length: TOOLS },
    (_, at) => `${VERBS[at % VERBS.length]}_${THINGS[at % THINGS.length]}`,
  );
  const tools = names.map((name) => {
    const fields = several(2, 9, (index) => [
      NAMES[index],
      { type: pick(["string", "integer", "boolean"]), description: prose(2) },
    ]);
    const parameters = { type: "object", properties: Object.fromEntries(fields), required: [NAMES[0]] };
    return { type: "function", function: { name, description: prose(8), parameters } };
  });

  function turn(_: unknown, index: number): object[] {
    const id = `call_${random().toString(36).slice(2)}`;
    const given = JSON.stringify({ path: `src/${pick(NAMES)}.ts`, draft: code(30) });
    const call = { id, type: "function", function: { name: pick(names), arguments: given } };
    return [
      index % 2 === 0
        ? { role: "user", content: prose(12) }
        : { role: "assistant", content: `${prose(10)}\n\n\`\`\`ts\n${code(30)}\n\`\`\`` },
      { role: "assistant", content: random() < 0.5 ? prose(3) : null, tool_calls: [call] },
      { role: "tool", tool_call_id: id, content: code(170) },
    ];
  }
  const system = { role: "system", content: several(40, 41, sentence).join("\n") };
  return { tools, messages: [system, ...Array.from({ length: TURNS }, turn).flat()] };
}

/** A chat of about 200 KB in which no message is long. */
export function longChat(): { messages: object[] } {
  const random = seededRandom("chat");
  const word = (): string => WORDS[Math.floor(random() ** 4 * WORDS.length)]!;
  const messages = Array.from({ length: SHORT_MESSAGES }, (_, index) => ({
    role: index % 2 === 0 ? "user" : "assistant",
    content: Array.from({ length: 3 + Math.floor(random() * 32) }, word).join(" "),
  }));
  return { messages };
}

/** A question about a picture, which is 200 KB as a data URL. */
export function pictureQuestion(): { messages: object[] } {
  const picture = createHash("shake256", { outputLength: IMAGE_BYTES }).digest("base64");
  const content = [
    { type: "text", text: "What is the total on this receipt?" },
    { type: "image_url", image_url: { url: `data:image/jpeg;base64,${picture}` } },
  ];
  return { messages: [{ role: "user", content }] };
}
