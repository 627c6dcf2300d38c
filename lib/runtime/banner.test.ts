import { expect, test } from "vitest";
import { bannerText } from "./banner";

test("behind a proxy, the link and the call name the public address", () => {
  const text = bannerText({
    url: "http://127.0.0.1:3000",
    origin: "https://llm.example.com",
    roles: ["gateway", "dashboard"],
    gateways: 1,
    setupToken: "once",
    starter: { key: "sk-sluice-x", model: "simulator" },
  });
  expect(text.match(/http\S+/g)).toEqual([
    "http://127.0.0.1:3000",
    "https://llm.example.com/setup?token=once",
    "https://llm.example.com/v1/chat/completions",
  ]);
});
