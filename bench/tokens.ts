import { createHmac } from "node:crypto";
import type { NewSigningKey } from "@/lib/contracts/signing-keys";
import { SECOND_MS } from "@/lib/core/time";

const LIFE_SECONDS = 3600;
const encode = (part: object): string => Buffer.from(JSON.stringify(part)).toString("base64url");

/** Each token names another end user. Signed without a promise, so that the load keeps up. */
export function tokenSigner({ id, secret }: NewSigningKey, tenant: string): () => string {
  const header = encode({ alg: "HS256", kid: id });
  let users = 0;
  return () => {
    const exp = Math.floor(Date.now() / SECOND_MS) + LIFE_SECONDS;
    const signed = `${header}.${encode({ tenant, sub: `user-${++users}`, exp })}`;
    return `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
  };
}
