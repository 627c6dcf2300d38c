import type { Route } from "@/lib/contracts/route";
import { type RouteId, routes } from "@/lib/contracts/routes";

export interface Endpoint extends Pick<Route, "method" | "path"> {
  /** Of the file that it takes. */
  mediaType?: string;
  /** Of its audit row. */
  action?: string;
}

function endpointOf(route: Route): Endpoint {
  const { method, path, upload } = route;
  return { method, path, mediaType: upload?.mediaType, action: "action" in route ? route.action : undefined };
}

/** The routes without their schemas. The dashboard's build inlines it, so this file exports only what JSON can hold. */
export const ENDPOINTS = Object.fromEntries(
  Object.entries(routes).map(([id, route]) => [id, endpointOf(route)]),
) as Record<RouteId, Endpoint>;
