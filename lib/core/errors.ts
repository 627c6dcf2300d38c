export const ERROR_STATUS = {
  invalid_request: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  too_many_attempts: 429,
  internal: 500,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

/** The `code` of a connection that was not made, because a tenant's address is not public HTTPS. */
export const NOT_PUBLIC = "ADDRESS_NOT_PUBLIC";

/** One of several faults in an input. `message` continues the sentence that `field` begins. */
export interface Problem {
  field: string;
  message: string;
}

/** A failure whose message is meant for the person who caused it. */
export class SluiceError extends Error {
  override readonly name = "SluiceError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    /** The input field at fault, as a dotted path. */
    readonly field?: string,
    readonly problems?: Problem[],
  ) {
    super(message);
  }
}

/** `problem` continues the sentence that `field` begins. */
export function invalidField(field: string, problem: string): SluiceError {
  return new SluiceError("invalid_request", `${field} ${problem}.`, field);
}

/** By name, because Next bundles a second copy of this class. */
export function isSluiceError(error: unknown): error is SluiceError {
  return error instanceof Error && error.name === "SluiceError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For work on one part of a larger input: a refusal names its field from the input's top. */
export async function within<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!isSluiceError(error)) throw error;
    const { code, message, field } = error;
    const joint = field && message.startsWith(field) ? "." : ": ";
    throw new SluiceError(code, path + joint + message, field ? `${path}.${field}` : path);
  }
}
