import { unescape } from "node:querystring";
import { API_PREFIX, type Route } from "@/lib/contracts/route";
import { routes, type RouteId } from "@/lib/contracts/routes";
import { SluiceError } from "@/lib/core/errors";

interface Match {
  id: RouteId;
  route: Route;
  params: Record<string, string>;
}

const patterns = Object.entries(routes).map(([id, route]) => ({
  id: id as RouteId,
  route,
  pattern: new RegExp(
    `^${API_PREFIX}${route.path.replaceAll(".", "\\.").replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`,
  ),
}));

/** Matches before decoding, so that a model's id can hold an encoded slash. */
export function matchRoute(method: string, path: string): Match {
  const candidates = patterns.filter(({ pattern }) => pattern.test(path));
  const match = candidates.find(({ route }) => route.method === method);
  if (!match) {
    const methods = candidates.map(({ route }) => route.method).join(", ");
    const advice = methods ? `This path takes ${methods}` : `${API_PREFIX}/openapi.json lists them all`;
    throw new SluiceError("not_found", `There is no such route. ${advice}.`);
  }
  const groups = Object.entries(match.pattern.exec(path)?.groups ?? {});
  return {
    id: match.id,
    route: match.route,
    params: Object.fromEntries(groups.map(([name, value]) => [name, unescape(value)])),
  };
}
