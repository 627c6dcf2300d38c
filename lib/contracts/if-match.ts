import { z } from "zod";
import { SluiceError } from "@/lib/core/errors";
import { createOnlyHeaders } from "./route";

export const version = z.number().describe("Rises with every change. Send it back as If-Match");

export const versionedHeaders = createOnlyHeaders.extend({
  "if-match": z
    .string()
    .regex(/^(\d{1,9}|"\d{1,9}")$/, "must be the version of an earlier answer")
    .optional()
    .describe("Updates only this version: after someone else's change it gets 409, and nothing changes"),
});

/** `current` must have been read under the lock that the change holds. */
export function requireVersion(
  what: string,
  current: { version: number } | null,
  ifMatch: string | undefined,
): void {
  if (ifMatch === undefined || Number(ifMatch.replaceAll('"', "")) === current?.version) return;
  const state = current
    ? `has changed since you read it, and is at version ${current.version}`
    : "does not exist";
  throw new SluiceError("conflict", `${what} ${state}.`, "if-match");
}
