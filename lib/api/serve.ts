import { ReadableStream } from "node:stream/web";
import type { Change } from "@/lib/audit/change";
import { tenantsView } from "@/lib/contracts/operator-only";
import { can, type Principal } from "@/lib/contracts/permissions";
import { downloadTypeOf, PUBLISHED_HEADER, type Download, type Route } from "@/lib/contracts/route";
import { ERROR_STATUS, SluiceError } from "@/lib/core/errors";
import { commitAndPublish, recordChange } from "@/lib/publishing/commit";
import type { Transaction } from "@/lib/stores/postgres";
import { requireNotErased } from "@/lib/data/erasure";
import { authorize } from "./access";
import { publicError } from "./failures";
import { handlers, preflights } from "./handlers/all";
import { readInput } from "./input";
import { matchRoute } from "./match";
import { countChange } from "./throttle";
import { bytesOf, piecesInTurn, readInTurn } from "./turns";

// `handlers` checks each handler against its own route; from here they all look alike.
type ReadHandler = (input: unknown) => Promise<unknown>;
type ChangeHandler = (input: unknown, tx: Transaction) => Promise<Change<unknown>>;

/** The ledger stays, and a late chargeback may yet have to be settled in it. */
const AFTER_ERASURE: string[] = ["billing:write", "erasures:write"];

function json(body: unknown, status = 200, headers: Record<string, string> = {}): Response {
  return Response.json(body, { status, headers: { "cache-control": "no-store", ...headers } });
}

/** Asked once the change is made, since only then does it hold its lock. Throwing rolls it back. */
function requireNew(params: Record<string, string>, change: Change<unknown>): void {
  if (change.before === null) return;
  const [kind, id] = Object.entries(params).at(-1) ?? [];
  throw new SluiceError("conflict", `A ${kind} with the ID ${id} exists already.`, kind);
}

function file({ mediaType, name, body }: Download, reader: string | undefined): Response {
  const headers = new Headers({ "content-type": mediaType, "cache-control": "no-store" });
  if (name) headers.set("content-disposition", `attachment; filename="${name.replace(/[^\w.-]/g, "_")}"`);
  const pieces = reader ? piecesInTurn(reader, bytesOf(body)) : bytesOf(body);
  // Not Readable.toWeb, which throws outside any request when a chunk follows the client's leaving.
  return new Response(ReadableStream.from(pieces) as BodyInit, { headers });
}

/** Every answer passes through its schema, which drops whatever the route did not declare. */
function shown(
  route: Route,
  principal: Principal | undefined,
  tenantId: string | undefined,
  result: unknown,
): unknown {
  const declared = route.output.parse(result);
  if (principal?.role) return declared;
  return tenantsView(
    route.output,
    declared,
    (needed) => principal !== undefined && can(principal, needed, tenantId),
  );
}

async function answer(request: Request): Promise<Response> {
  const { id, route, params } = matchRoute(request.method, new URL(request.url).pathname);
  if (!("action" in route)) {
    const principal =
      route.permission === "public" ? undefined : await authorize(request, route.permission, params.tenant);
    const input = { ...(await readInput(route, request, params)), principal };
    const read = (): Promise<unknown> => (handlers[id] as ReadHandler)(input);
    // The operator's people are not bounded.
    const reader = principal && !principal.role ? (params.tenant ?? principal.actor) : undefined;
    const result = await (reader ? readInTurn(reader, read) : read());
    return downloadTypeOf(route)
      ? file(result as Download, reader)
      : json(shown(route, principal, params.tenant, result));
  }
  const principal = await authorize(request, route.permission, params.tenant);
  if (principal.view && id !== "endPortalView") {
    throw new SluiceError("forbidden", "You are viewing the portal as the tenant, which is read-only.");
  }
  // Whoever holds a stolen token must not be able to hold up its revoking.
  if (!principal.role && route.method !== "DELETE") await countChange(params.tenant ?? principal.actor);
  const author = { actor: principal.actor, action: route.action };
  const input = { ...(await readInput(route, request, params)), principal };
  const prepared = await (preflights[id] as ReadHandler | undefined)?.(input);
  const change = handlers[id] as ChangeHandler;
  const createOnly = route.headers?.shape["if-none-match"] && request.headers.has("if-none-match");
  const { result, published } = await commitAndPublish(async (tx) => {
    const made = await change({ ...input, prepared }, tx);
    if (!AFTER_ERASURE.includes(route.permission)) await requireNotErased(tx, made);
    if (createOnly) requireNew(params, made);
    return {
      body: shown(route, principal, params.tenant, await recordChange(tx, author, made)),
      afterCommit: made.afterCommit,
    };
  });
  await result.afterCommit?.();
  return json(result.body, published ? 200 : 202, { [PUBLISHED_HEADER]: String(published) });
}

export async function serveApi(request: Request): Promise<Response> {
  try {
    return await answer(request);
  } catch (error) {
    const { code, message, field, problems } = await publicError(error);
    const headers = code === "unauthenticated" ? { "www-authenticate": "Bearer" } : undefined;
    return json({ error: { code, message, field, problems } }, ERROR_STATUS[code], headers);
  }
}
