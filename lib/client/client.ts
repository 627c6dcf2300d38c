import type { z } from "zod";
import { API_PREFIX, errorAnswer, PUBLISHED_HEADER, type Output, type Route } from "@/lib/contracts/route";
import type { RouteId, Routes } from "@/lib/contracts/routes";
import { SluiceError } from "@/lib/core/errors";
import { type Endpoint, ENDPOINTS } from "./endpoints";

export type Input<R extends Route> = { [Part in ("params" | "body") & keyof R]: z.input<R[Part]> } & {
  [Part in ("query" | "headers") & keyof R]?: z.input<R[Part]>;
} & (R extends { upload: object } ? { file: Blob } : unknown) & { signal?: AbortSignal };

type Operation<R extends Route> = R extends { params: unknown } | { upload: object }
  ? (input: Input<R>) => Promise<Output<R>>
  : (input?: Input<R>) => Promise<Output<R>>;

/** One function per route. Each rejects with a SluiceError that carries code, message and field. */
export type Client = { [Id in RouteId]: Operation<Routes[Id]> };

interface ClientOptions {
  /** Left out in the browser, where the page's origin and session serve. */
  origin?: string;
  token?: string;
  /** Told of a change that is saved but does not bind calls yet. */
  onUnpublished?: () => void;
}

interface AnyInput {
  params?: Record<string, string>;
  query?: object;
  headers?: object;
  body?: object;
  file?: Blob;
  signal?: AbortSignal;
}

function filledIn(values: object = {}): [string, string][] {
  return Object.entries(values)
    .filter(([, value]) => value !== undefined && value !== "")
    .map(([name, value]) => [name, String(value)]);
}

function pathOf(endpoint: Endpoint, { params = {}, query }: AnyInput): string {
  const path = endpoint.path.replace(/\{(\w+)\}/g, (_, name: string) =>
    encodeURIComponent(params[name] ?? ""),
  );
  const search = new URLSearchParams(filledIn(query)).toString();
  return `${API_PREFIX}${path}${search && "?"}${search}`;
}

/** For a link to a route that answers with a file. */
export function hrefOf<Id extends RouteId>(id: Id, input: Input<Routes[Id]>): string {
  return pathOf(ENDPOINTS[id], input as AnyInput);
}

async function errorOf(response: Response): Promise<SluiceError> {
  const error = errorAnswer.safeParse(await response.json().catch(() => null)).data?.error;
  return error
    ? new SluiceError(error.code, error.message, error.field, error.problems)
    : new SluiceError("unavailable", `The server answered with status ${response.status}.`);
}

/** An address cannot hold these, so the request would reach another route. */
function checkParams({ params = {} }: AnyInput): void {
  for (const [name, value] of Object.entries(params)) {
    if (/^\.{0,2}$/.test(value))
      throw new SluiceError("invalid_request", `${name} must not be ${value ? `"${value}"` : "empty"}`, name);
  }
}

async function send(options: ClientOptions, endpoint: Endpoint, input: AnyInput): Promise<unknown> {
  checkParams(input);
  const response = await fetch((options.origin ?? "") + pathOf(endpoint, input), {
    method: endpoint.method,
    headers: filledIn({
      ...input.headers,
      authorization: options.token && `Bearer ${options.token}`,
      "content-type": endpoint.mediaType ?? (input.body && "application/json"),
    }),
    body: input.file ?? JSON.stringify(input.body),
    signal: input.signal,
  }).catch((error: unknown) => {
    throw input.signal?.aborted ? error : new SluiceError("unavailable", "Sluice cannot be reached.");
  });
  if (!response.ok) throw await errorOf(response);
  if (response.headers.get(PUBLISHED_HEADER) === "false") options.onUnpublished?.();
  return response.json();
}

/** For example: `createClient().putTenant({ params: { tenant: "acme" }, body: { plan: "pro" } })`. */
export function createClient(options: ClientOptions = {}): Client {
  const operations = Object.entries(ENDPOINTS).map(([id, endpoint]) => [
    id,
    (input: AnyInput = {}) => send(options, endpoint, input),
  ]);
  return Object.fromEntries(operations) as Client;
}
