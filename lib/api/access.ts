import { can, roleIn, type Permission, type Principal } from "@/lib/contracts/permissions";
import { SluiceError } from "@/lib/core/errors";
import { currentPrincipal } from "./auth";
import { isCrossSiteChange } from "./cross-site";
import { principalOfToken } from "./tokens/principal";

async function principalBySession(request: Request): Promise<Principal> {
  const principal = await currentPrincipal();
  if (!principal) throw new SluiceError("unauthenticated", "Sign in, or send Authorization: Bearer TOKEN.");
  if (isCrossSiteChange(request)) {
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
  const principal = token ? await principalOfToken(token) : await principalBySession(request);
  if (tenantId !== undefined && !principal.role && !roleIn(principal, tenantId)) {
    throw new SluiceError("not_found", "There is no such tenant.");
  }
  if (permission === "signed-in" || can(principal, permission, tenantId)) return principal;
  throw new SluiceError("forbidden", `This needs the permission ${permission}, which you do not have here.`);
}
