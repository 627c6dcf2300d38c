import { describe } from "vitest";
import { chargeCases } from "./charge-cases";
import { chatCases } from "./chat-cases";
import { failureCases } from "./failure-cases";
import { onBothMounts } from "./mounts";
import { responsesCases } from "./responses-cases";
import { streamCases } from "./stream-cases";

onBothMounts((mount) => {
  describe("charges", () => chargeCases(mount));
  describe("chat", () => chatCases(mount));
  describe("failures", () => failureCases(mount));
  describe("responses", () => responsesCases(mount));
  describe("streams", () => streamCases(mount));
});
