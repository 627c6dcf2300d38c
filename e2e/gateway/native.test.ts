import { describe } from "vitest";
import { anthropicCases } from "./anthropic-cases";
import { clientCases } from "./client-cases";
import { geminiCases } from "./gemini-cases";
import { onBothMounts } from "./mounts";
import { nativeStreamCases } from "./native-stream-cases";

onBothMounts((mount) => {
  describe("anthropic", () => anthropicCases(mount));
  describe("gemini", () => geminiCases(mount));
  describe("streams", () => nativeStreamCases(mount));
  describe("frameworks", () => clientCases(mount));
});
