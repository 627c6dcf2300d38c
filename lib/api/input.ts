import { buffer } from "node:stream/consumers";
import type { z } from "zod";
import type { InputPart, Route } from "@/lib/contracts/route";
import { SluiceError, type ErrorCode } from "@/lib/core/errors";
import { cleanText } from "@/lib/core/text";

const MAX_BODY_BYTES = 256 * 1024;
const MAX_FIELD_LENGTH = 100;

/** Each wording finishes a sentence that begins with the field's name. */
const wording: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "unrecognized_keys") return "is not a known field";
  if (issue.input === undefined) return "is required";
  if (issue.code === "invalid_type") return `must be a JSON ${issue.expected}`;
  if (issue.code === "invalid_value") return `must be one of ${issue.values.join(", ")}`;
  if (issue.code === "too_big") return `must hold at most ${issue.maximum}`;
  return "is not valid";
};

type Issue = z.core.$ZodIssue;
const isUnknownField = (issue: Issue): issue is z.core.$ZodIssueUnrecognizedKeys =>
  issue.code === "unrecognized_keys";

/** Looks inside a bad key, and inside the shape of a union that the value came closest to. */
function causesOf(issue: Issue): Issue[] {
  const distance = (issues: Issue[]): number =>
    issues.filter(isUnknownField).flatMap(({ keys }) => keys).length;
  const inner =
    issue.code === "invalid_union"
      ? issue.errors.toSorted((a, b) => distance(a) - distance(b))[0]
      : issue.code === "invalid_key" && issue.issues;
  if (!inner) return [issue];
  return inner.flatMap(causesOf).map((cause) => ({ ...cause, path: [...issue.path, ...cause.path] }));
}

export function parseInput<T extends z.ZodType>(
  schema: T,
  value: unknown,
  code: ErrorCode = "invalid_request",
): z.output<T> {
  const parsed = schema.safeParse(value, { error: wording });
  if (parsed.success) return parsed.data;
  // A misspelt field also leaves a required one missing, and the misspelling is the cause.
  const issues = parsed.error.issues.flatMap(causesOf);
  const unknown = issues.find(isUnknownField);
  const issue = unknown ?? issues[0];
  const field = cleanText(
    [...(issue?.path ?? []), ...(unknown?.keys.slice(0, 1) ?? [])].join("."),
    MAX_FIELD_LENGTH,
  );
  throw new SluiceError(code, `${field || "The body"} ${issue?.message}.`, field || undefined);
}

async function* chunksOf(request: Request, maxBytes: number): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw new SluiceError("too_large", `The body is over ${maxBytes} bytes.`);
    yield chunk;
  }
}

const readBytes = (request: Request, maxBytes: number): Promise<Buffer> =>
  buffer(chunksOf(request, maxBytes));

async function readJson(request: Request, maxBytes = MAX_BODY_BYTES): Promise<unknown> {
  const bytes = await readBytes(request, maxBytes);
  try {
    return bytes.length === 0 ? {} : JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch {
    // The parser's own message quotes the body, which may hold a provider's key.
    throw new SluiceError("invalid_request", "The body is not valid JSON in UTF-8.");
  }
}

export async function readInput(
  route: Route,
  request: Request,
  params: Record<string, string>,
): Promise<Partial<Record<InputPart | "file", unknown>>> {
  const query = [...new URL(request.url).searchParams].filter(([, value]) => value.trim() !== "");
  // Only PUT chooses an id. For any other method, a malformed one names nothing.
  const badId = route.method === "PUT" ? "invalid_request" : "not_found";
  return {
    params: route.params && parseInput(route.params, params, badId),
    query: route.query && parseInput(route.query, Object.fromEntries(query)),
    headers: route.headers && parseInput(route.headers, Object.fromEntries(request.headers)),
    body: route.body && parseInput(route.body, await readJson(request, route.maxBodyBytes)),
    file:
      route.upload && (await (route.upload.streamed ? chunksOf : readBytes)(request, route.upload.maxBytes)),
  };
}
