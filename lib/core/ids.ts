import { hash, randomBytes, randomUUID } from "node:crypto";

function timePrefix(timeMs: number): string {
  const hex = timeMs.toString(16).padStart(12, "0");
  return `${hex.slice(0, 8)}-${hex.slice(8)}-`;
}

let lastTimeMs = -1;
let lastPrefix = "";

/** A version 7 UUID: calls sort, and are partitioned, by the start time in their id. */
export function newCallId(timeMs: number): string {
  if (timeMs !== lastTimeMs) {
    lastTimeMs = timeMs;
    lastPrefix = `${timePrefix(timeMs)}7`;
  }
  return lastPrefix + randomUUID().slice(15);
}

const MARK_LENGTH = 8;

/** A refused call's id ends in this, so that its tenant can be found though the refusal was not kept. */
export const tenantMark = (tenantId: string): string => hash("sha256", tenantId).slice(0, MARK_LENGTH);
export const withMark = (callId: string, mark: string): string => callId.slice(0, -MARK_LENGTH) + mark;
export const markOf = (callId: string): string => callId.slice(-MARK_LENGTH);

export function timeOfCall(callId: string): number {
  return parseInt(callId.slice(0, 8) + callId.slice(9, 13), 16);
}

/** Sorts before every call that began at `timeMs` or later. */
export function firstCallIdAt(timeMs: number): string {
  return `${timePrefix(timeMs)}0000-0000-000000000000`;
}

/** An id that shows its type, such as `key_3f9a1c0b7d2e4a56`. */
export function newId(prefix: string): string {
  return `${prefix}_${randomBytes(8).toString("hex")}`;
}

export const KEY_PREFIX = "sk-sluice-";

export function newSecret(prefix = ""): string {
  return prefix + randomBytes(24).toString("base64url");
}

/** Secrets from `newSecret` have 192 random bits, so a fast unsalted hash is enough. */
export function hashSecret(secret: string): string {
  return hash("sha256", secret);
}
