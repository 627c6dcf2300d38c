import { z } from "zod";
import { text } from "./fields";

export const MIN_PASSWORD_LENGTH = 10;

export const email = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .regex(z.regexes.html5Email, "must be an email address");
export const personName = text(200);
export const password = z
  .string()
  .min(MIN_PASSWORD_LENGTH, `must be at least ${MIN_PASSWORD_LENGTH} characters`)
  .max(1000, "must be at most 1000 characters");

export const setupInput = z.object({ token: z.string(), name: personName, email, password });
export type SetupInput = z.infer<typeof setupInput>;
