import { createHmac, timingSafeEqual } from "node:crypto";
import { hashSecret } from "@/lib/core/ids";
import { deriveKey } from "@/lib/stores/encryption";

type Purpose = "devices" | "tickets";

/** `value` with proof that this installation wrote it. */
export function sign(purpose: Purpose, value: string): string {
  return `${value}.${createHmac("sha256", deriveKey(purpose)).update(value).digest("base64url")}`;
}

export function verify(purpose: Purpose, signed: string): string | null {
  const value = signed.slice(0, signed.lastIndexOf("."));
  const expected = sign(purpose, value);
  return timingSafeEqual(Buffer.from(hashSecret(signed)), Buffer.from(hashSecret(expected))) ? value : null;
}
