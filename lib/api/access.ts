import { hash, timingSafeEqual } from "node:crypto";
import { can, roleIn, type Permission, type Principal } from "@/lib/contracts/permissions";
import { SluiceError } from "@/lib/core/errors";
import { settings } from "@/lib/core/settings";
import { currentPrincipal } from "./auth";

function principalByToken(token: string): Principal {
  const expected = settings().SLUICE_ADMIN_TOKEN;
  if (expected && timingSafeEqual(hash("sha256", token, "buffer"), hash("sha256", expected, "buffer"))) {
    return { actor: "admin-token", user: null, role: "admin", memberships: [], scopes: null, closed: [] };
  }
  throw new SluiceError(
    "unauthenticated",
    "This token is not SLUICE_ADMIN_TOKEN. Tenants' keys do not work here.",
  );
}

/** Browsers send at least one of these headers with every change, and pages cannot forge either. */
function isCrossSite({ headers }: Request): boolean {
  const site = headers.get("sec-fetch-site");
  if (site) return site !== "same-origin";
  const origin = headers.get("origin");
  return origin !== null && !(URL.canParse(origin) && new URL(origin).host === headers.get("host"));
}

async function principalBySession(request: Request): Promise<Principal> {
  const principal = await currentPrincipal();
  if (!principal) throw new SluiceError("unauthenticated", "Sign in, or send Authorization: Bearer TOKEN.");
  if (request.method !== "GET" && isCrossSite(request)) {
    throw new SluiceError("forbidden", "A page on another site cannot make changes with your session.");
  }
  return principal;
}

/** `tenantId` is the tenant that the path names. To a stranger it does not exist. */
export async function authorize(
  request: Request,
  permission: Permission | "signed-in",
  tenantId: string | undefined,
): Promise<Principal> {
  const token = /^Bearer +(.+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  const principal = token ? principalByToken(token) : await principalBySession(request);
  if (tenantId !== undefined && !principal.role && !roleIn(principal, tenantId)) {
    throw new SluiceError("not_found", "There is no such tenant.");
  }
  if (permission === "signed-in" || can(principal, permission, tenantId)) return principal;
  throw new SluiceError("forbidden", `This needs the permission ${permission}, which you do not have here.`);
}
