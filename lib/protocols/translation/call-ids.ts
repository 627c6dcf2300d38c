import { hash } from "node:crypto";
import { newId } from "@/lib/core/ids";

// Gemini wants each call's thought signature back, and the id is all of a call that every client returns untouched.

const SIGNED = "__thought__";
/** What all three vendors accept. */
const PORTABLE_ID = /^[\w-]{1,40}$/;

/** The id that the client gets for a call. */
export function writeCallId(id: string | undefined, signature?: string): string {
  const own = id ?? newId("call");
  return signature ? own + SIGNED + Buffer.from(signature, "base64").toString("base64url") : own;
}

export function readCallId(written: string): { id: string; signature?: string } {
  const [own = "", signature] = written.split(SIGNED, 2);
  return {
    id: PORTABLE_ID.test(own) ? own : `call_${hash("sha256", own).slice(0, 32)}`,
    signature: signature && Buffer.from(signature, "base64url").toString("base64"),
  };
}

/** A quote inside a string is escaped, so this matches only the values of real id fields. */
const SIGNED_ID = new RegExp(
  `("(?:id|tool_call_id|call_id|tool_use_id)"\\s*:\\s*"[\\w-]{1,256}?)${SIGNED}[\\w-]+"`,
  "g",
);

/** Node finds a needle of under eight bytes by its first, which is many times quicker where that is rare. */
const SIGNED_START = SIGNED.slice(0, 7);

/** For a route that needs no translation, whose vendor may refuse an id as long as a signed one. */
export function withoutSignatures(body: Buffer): Buffer {
  return body.includes(SIGNED_START)
    ? Buffer.from(body.toString("latin1").replace(SIGNED_ID, '$1"'), "latin1")
    : body;
}
