import { useState } from "react";

/** The header, with one key for as long as a dialog is open: trying again after a lost answer cannot post twice. */
export function useIdempotencyKey(): { "idempotency-key": string } {
  // Not `randomUUID`, which browsers offer only over HTTPS or on localhost.
  const [key] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return { "idempotency-key": key };
}
