import { z } from "zod";
import { ERROR_STATUS, type ErrorCode } from "@/lib/core/errors";
import { text } from "./fields";
import type { Permission, Principal } from "./permissions";

export const API_PREFIX = "/api/v1";
/** "false" on a 202: the change is saved, and gateways get it once Redis is back. */
export const PUBLISHED_HEADER = "x-sluice-published";

export type InputPart = "params" | "query" | "headers" | "body";

export const createOnlyHeaders = z.object({
  "if-none-match": z
    .literal("*", "must be *")
    .optional()
    .describe("Creates only: an id that is in use gets 409, and nothing changes"),
});

export const idempotentHeaders = z.object({ "idempotency-key": text(255).optional() });

interface Declaration extends Partial<Record<InputPart, z.ZodObject>> {
  /** Below API_PREFIX, with each of `params` in braces. */
  path: string;
  summary: string;
  /** In place of `body`: the request's bytes are a file. One that is `streamed` is read by its preflight. */
  upload?: { mediaType: string; maxBytes: number; streamed?: true };
  /** For a `body` that may be larger than most. */
  maxBodyBytes?: number;
  output: z.ZodType;
}

/** An answer that is a file. Without a name, a browser shows it instead of saving it. */
export interface Download {
  mediaType: string;
  name?: string;
  body: Uint8Array | AsyncIterable<string | Uint8Array>;
}

const mediaTypes = new WeakMap<z.ZodType, string>();

/** The `output` of a route that answers with a file. Its handler leaves out what a tenant may not see. */
export function download(mediaType: string): z.ZodType<Download> {
  const output = z.custom<Download>();
  mediaTypes.set(output, mediaType);
  return output;
}

export function downloadTypeOf(route: Route): string | undefined {
  return mediaTypes.get(route.output);
}

/** Changes nothing. It is a POST only when it takes a file, or its input or answer holds a secret. */
export interface ReadRoute extends Declaration {
  method: "GET" | "POST";
  permission: Permission | "signed-in" | "public";
}

export interface ChangeRoute extends Declaration {
  method: "PUT" | "POST" | "DELETE";
  permission: Permission | "signed-in";
  /** The action in its audit row. */
  action: `${string}.${string}`;
}

export type Route = ReadRoute | ChangeRoute;

/** What a handler gets, after parsing. */
export type ParsedInput<R extends Route> = { [Part in InputPart & keyof R]: z.output<R[Part]> } & (R extends {
  upload: object;
}
  ? { file: R["upload"] extends { streamed: true } ? AsyncIterable<Uint8Array> : Uint8Array }
  : unknown) &
  (R["permission"] extends "public" ? unknown : { principal: Principal });
export type Output<R extends Route> = z.output<R["output"]>;

export const errorAnswer = z
  .object({
    error: z.object({
      code: z.enum(Object.keys(ERROR_STATUS) as ErrorCode[]),
      message: z.string(),
      field: z.string().optional().describe("The input at fault, as a dotted path"),
      problems: z
        .array(z.object({ field: z.string(), message: z.string() }))
        .optional()
        .describe("Every row at fault, for a change in bulk"),
    }),
  })
  .meta({ id: "Error" });
