import fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULT_PROVIDER_OPTIONS } from "@/lib/contracts/documents";
import { destinationOf } from "./protocols";

const BODIES = {
  "/v1/chat/completions": (texts) => ({ messages: texts.map((content) => ({ role: "user", content })) }),
  "/v1/responses": ([instructions, ...rest]) => ({
    instructions,
    input: rest.map((content) => ({ role: "user", content })),
  }),
  "/v1/messages": ([system, ...rest]) => ({
    system,
    messages: [{ role: "user", content: rest.map((text) => ({ type: "text", text })) }],
  }),
  "/v1/models/m:generateContent": (texts) => ({ contents: [{ parts: texts.map((text) => ({ text })) }] }),
};

const escaped = (json) =>
  json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

function read(path, fields, write = (json) => json) {
  const named = path.includes(":")
    ? fields
    : { model: "m", ...(path !== "/v1/responses" && { max_tokens: 5 }), ...fields };
  const bytes = Buffer.from(write(JSON.stringify(named)));
  const incoming = { method: "POST", path, query: "", header: () => undefined };
  return { bytes, request: destinationOf(incoming).endpoint.read(bytes, incoming) };
}

const longText = fc
  .array(fc.constantFrom("word ", '"', "\\", "\n", "é", "€", "😀", "\\u", "\u0001", "~"), {
    minLength: 1,
    maxLength: 4,
  })
  .chain((pieces) => fc.constantFrom(1, 9, 60, 300, 5000).map((times) => pieces.join("").repeat(times)));

test.each(Object.keys(BODIES))(
  "%s measures long texts from above, and can count and send them whole",
  (path) => {
    fc.assert(
      fc.property(
        fc.array(longText, { minLength: 2, maxLength: 6 }),
        fc.constantFrom(String, escaped),
        (texts, write) => {
          const { bytes, request } = read(path, BODIES[path](texts), write);
          expect(request.prompt.textBytes).toBeGreaterThanOrEqual(Buffer.byteLength(texts.join("")));
          expect(request.prompt.textBytes).toBeLessThan(bytes.length);
          expect(request.prompt.texts().toSorted()).toEqual(texts.toSorted());
          const dispatch = {
            model: "m",
            outputCap: null,
            options: DEFAULT_PROVIDER_OPTIONS,
            vendor: "other",
            cacheScope: "s",
          };
          const sent = request.bodyFor(dispatch).toString();
          for (const text of texts) expect(sent.includes(write(JSON.stringify(text)))).toBe(true);
        },
      ),
      { seed: 10, numRuns: 60 },
    );
  },
);

test("a long data URL is still told by its start, and a tool's input is still counted", () => {
  const url = (type) => ({
    type: "image_url",
    image_url: { url: `data:${type};base64,${"A".repeat(20_000)}` },
  });
  const content = [url("image/png"), url("application/pdf")];
  expect(
    read("/v1/chat/completions", { messages: [{ role: "user", content }] }).request.prompt,
  ).toMatchObject({
    images: 1,
    attachments: 1,
    textBytes: 0,
  });
  const use = { type: "tool_use", id: "a", name: "write", input: { text: "x".repeat(20_000) } };
  const { request } = read("/v1/messages", { messages: [{ role: "assistant", content: [use] }] });
  expect(request.prompt.textBytes).toBeGreaterThan(20_000);
});

test.each([
  ["é", 2],
  ["请", 3],
])("an escaped %s counts as its %i bytes, and not as the six of its source", (letter, size) => {
  const messages = [{ role: "user", content: letter.repeat(5000) }];
  expect(read("/v1/chat/completions", { messages }, escaped).request.prompt.textBytes).toBe(5000 * size);
});

test("a data URL is told by its start though that is written with escapes", () => {
  const content = [
    { type: "image_url", image_url: { url: `data:application/pdf;base64,${"A".repeat(20_000)}` } },
  ];
  const write = (json) =>
    json.replace("data:appl", "\\u0064\\u0061\\u0074\\u0061\\u003a\\u0061\\u0070\\u0070\\u006c");
  expect(
    read("/v1/chat/completions", { messages: [{ role: "user", content }] }, write).request.prompt,
  ).toMatchObject({ images: 0, attachments: 1 });
});

test("a tool's input counts as at least its JSON, escapes and all", () => {
  const input = { content: '\u001b[1m"é"\n'.repeat(2000) };
  const messages = [{ role: "assistant", content: [{ type: "tool_use", id: "a", name: "write", input }] }];
  const { prompt } = read("/v1/messages", { messages }, escaped).request;
  expect(prompt.textBytes).toBeGreaterThanOrEqual(Buffer.byteLength(JSON.stringify(input)));
});
