import { createDocument, type ZodOpenApiOperationObject, type ZodOpenApiPathsObject } from "zod-openapi";
import { withoutNulls } from "@/lib/contracts/patch";
import { OPERATOR_ROLES, roleAllows, TENANT_ROLES } from "@/lib/contracts/permissions";
import { API_PREFIX, downloadTypeOf, errorAnswer, PUBLISHED_HEADER, type Route } from "@/lib/contracts/route";
import { routes } from "@/lib/contracts/routes";

/** The first part of its path, or below one tenant the part after that. */
function topicOf({ path }: Route): string {
  const [, first = "", , part] = path.split("/");
  return first === "tenants" && part ? `tenants/${part}` : first;
}

function accessTo({ permission, path }: Route): string {
  if (permission === "public") return "Needs no sign-in.";
  if (permission === "signed-in") return "Needs no permission beyond being signed in.";
  const roles = (path.includes("{tenant}") ? [...OPERATOR_ROLES, ...TENANT_ROLES] : OPERATOR_ROLES).filter(
    (role) => roleAllows(role, permission),
  );
  return `Needs \`${permission}\`, which these roles have here: ${roles.join(", ")}.`;
}

function operationOf(operationId: string, route: Route): ZodOpenApiOperationObject {
  const fileType = downloadTypeOf(route);
  const content = fileType ? { [fileType]: {} } : { "application/json": { schema: route.output } };
  const sent = route.upload
    ? { [route.upload.mediaType]: {} }
    : route.body && { "application/json": { schema: route.body } };
  const unpublished = `Saved, but Redis is away, so it does not bind calls yet (${PUBLISHED_HEADER}: false)`;
  return {
    operationId,
    summary: route.summary,
    description: accessTo(route),
    tags: [topicOf(route)],
    "x-permission": route.permission,
    security: route.permission === "public" ? [] : [{ token: [] }],
    requestParams: withoutNulls({ path: route.params, query: route.query, header: route.headers }),
    requestBody: sent && { required: true, content: sent },
    responses: {
      200: { description: "Done", content },
      ...("action" in route && { 202: { description: unpublished, content } }),
      default: { description: "Refused or failed", content: { "application/json": { schema: errorAnswer } } },
    },
  };
}

function documentOf(): { openapi: string } {
  const paths: ZodOpenApiPathsObject = {};
  for (const [id, route] of Object.entries<Route>(routes)) {
    const path = API_PREFIX + route.path;
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(id, route) };
  }
  return createDocument({
    openapi: "3.1.0",
    info: {
      title: "Sluice management API",
      version: "1",
      description: "PUT creates or updates: a field left out keeps its value, and null clears it.",
    },
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    paths,
  });
}

let described: { openapi: string } | undefined;

/** Built once, since it takes a tenth of a second and anyone may ask for it. */
export const describeApi = (): { openapi: string } => (described ??= documentOf());
