import { createHmac, createSecretKey, timingSafeEqual, type KeyObject } from "node:crypto";
import { MAX_TOKEN_LIFE_SECONDS } from "@/lib/contracts/signing-keys";
import { OwnedRefusal, Refusal } from "@/lib/core/refusals";
import { ENDPOINT_KINDS, type Scopes } from "@/lib/core/scopes";
import { singleton } from "@/lib/core/singleton";
import { cleanText } from "@/lib/core/text";
import { SECOND_MS } from "@/lib/core/time";
import { parseObject, type JsonObject } from "@/lib/protocols/json";
import { deriveKey } from "@/lib/stores/encryption";
import { LONGEST_END_USER } from "./labels";

// JWTs signed with HS256. They are checked here, without a library, because those return a promise
// from WebCrypto's thread pool. Nothing is kept of a token, so a flood of them takes no memory.

export const TOKEN_SHAPE = /^e[wy][\w-]+\.[\w-]+\.[\w-]*$/;
const LONGEST_TOKEN = 8192;
const ID = /^[a-z0-9][a-z0-9_-]{0,63}$/;
/** For a signer whose clock is ahead. Expiry gets none. */
const LEEWAY_SECONDS = 60;

/** Signs the playground's tokens. Every process derives the same. */
export const playgroundSecret = singleton("playgroundSecret", () => createSecretKey(deriveKey("playground")));

/** What a token with a good signature says. */
export interface Claims extends Scopes {
  tenant: string;
  endUser: string | undefined;
}

const invalid = (problem: string): Refusal => new Refusal("invalid_token", `This token ${problem}.`);
export const UNKNOWN_SIGNING_KEY = invalid("has a kid that names no signing key, or one that is revoked");
const EXPIRED = new Refusal("expired_token", "This token has expired. Sign a new one.");

const decode = (part: string): JsonObject | null | undefined =>
  parseObject(Buffer.from(part, "base64url").toString());

/** The id of the key that the token says it is signed with. */
export function signerOf(token: string): string {
  if (token.length > LONGEST_TOKEN) throw invalid(`is over ${LONGEST_TOKEN} characters long`);
  const header = decode(token.slice(0, token.indexOf(".")));
  if (header?.alg !== "HS256") throw invalid("must be a JWT signed with HS256");
  if (header.crit !== undefined) throw invalid("has a crit header, and no extension is supported");
  if (typeof header.kid !== "string") throw invalid("needs the id of its signing key as kid in its header");
  if (!ID.test(header.kid)) throw UNKNOWN_SIGNING_KEY;
  return header.kid;
}

function checkTimes({ exp, iat, nbf, tenant }: JsonObject, nowMs: number): void {
  const now = nowMs / SECOND_MS;
  if (typeof exp !== "number") throw invalid("needs exp, in seconds since 1970");
  if (now >= exp)
    throw typeof tenant === "string" && ID.test(tenant)
      ? new OwnedRefusal(EXPIRED, { tenantId: tenant })
      : EXPIRED;
  const since = typeof iat === "number" ? Math.min(iat, now) : now;
  if (exp - since > MAX_TOKEN_LIFE_SECONDS + LEEWAY_SECONDS)
    throw invalid(
      `is too long-lived: exp may be at most ${MAX_TOKEN_LIFE_SECONDS} seconds after its signing`,
    );
  if (nbf !== undefined && (typeof nbf !== "number" || nbf > now + LEEWAY_SECONDS))
    throw invalid("is not valid yet, by its nbf");
}

function namesIn<Name extends string>(
  payload: JsonObject,
  claim: string,
  known?: readonly Name[],
): Name[] | null {
  const names = payload[claim] ?? null;
  const fits = (name: unknown): boolean =>
    typeof name === "string" && (known?.includes(name as Name) ?? true);
  if (names === null || (Array.isArray(names) && names.every(fits))) return names as Name[] | null;
  throw invalid(`has a claim ${claim} that is not a list of ${known?.join(", ") ?? "names"}`);
}

/** The signature comes first, so that nobody without the secret learns anything from a refusal. */
export function verifyToken(token: string, secret: KeyObject, nowMs: number): Claims {
  const end = token.lastIndexOf(".");
  const expected = createHmac("sha256", secret).update(token.slice(0, end)).digest();
  const sent = Buffer.from(token.slice(end + 1), "base64url");
  if (sent.length !== expected.length || !timingSafeEqual(sent, expected))
    throw invalid("has a bad signature");

  const payload = decode(token.slice(token.indexOf(".") + 1, end)) ?? {};
  checkTimes(payload, nowMs);
  const { tenant, sub } = payload;
  if (typeof tenant !== "string" || !ID.test(tenant))
    throw invalid("needs a tenant's id as its claim tenant");
  if (sub !== undefined && (typeof sub !== "string" || sub === "" || sub.length > LONGEST_END_USER))
    throw invalid(`has a sub that is not a string of 1 to ${LONGEST_END_USER} characters`);
  return {
    tenant,
    endUser: sub && cleanText(sub, LONGEST_END_USER),
    models: namesIn(payload, "models"),
    endpoints: namesIn(payload, "endpoints", ENDPOINT_KINDS),
  };
}
