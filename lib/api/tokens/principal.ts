import { createHmac, timingSafeEqual } from "node:crypto";
import { can, type Permission, type Principal, roleIn } from "@/lib/contracts/permissions";
import { SluiceError } from "@/lib/core/errors";
import { hashSecret } from "@/lib/core/ids";
import { settings } from "@/lib/core/settings";
import { MINUTE_MS } from "@/lib/core/time";
import type { ApiToken } from "@/lib/contracts/tokens";
import { deriveKey } from "@/lib/stores/encryption";
import type { ApiToken as TokenRow } from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import { closedPermissions, principalOfUser } from "../users";

export const TOKEN_PREFIX = "sluice-api-";
export const TOKEN_ACTOR = "token:";

export const ADMIN_TOKEN: Principal = {
  actor: "admin-token",
  user: null,
  role: "admin",
  memberships: [],
  scopes: null,
  closed: [],
};

const fingerprint = (token: string): string =>
  createHmac("sha256", deriveKey("admin-token")).update(token).digest("hex");

/** Changes with SLUICE_ADMIN_TOKEN, so that replacing a leaked one also ends the tokens that it made. */
export function adminCheck(): string | undefined {
  const token = settings().SLUICE_ADMIN_TOKEN;
  return token && fingerprint(token);
}

export function statusOf(row: TokenRow): ApiToken["status"] {
  const rootReplaced = row.adminCheck !== null && row.adminCheck !== adminCheck();
  if (row.revokedAt || rootReplaced) return "revoked";
  return row.expiresAt.getTime() <= Date.now() ? "expired" : "active";
}

/** A token borrows what its maker may do now, and no more than its scopes. */
async function borrowed({ id, userId, tenantId, scopes }: TokenRow): Promise<Principal> {
  const tenant = tenantId ?? undefined;
  const maker = userId ? await principalOfUser(userId) : ADMIN_TOKEN;
  const closed = tenant ? await closedPermissions() : [];
  if (!maker || !can(maker, "tokens:write", tenant) || closed.includes("tokens:write")) {
    throw new SluiceError("unauthenticated", "The maker of this token may no longer have tokens.");
  }
  const role = (!maker.role && roleIn(maker, tenant)) || "owner";
  return {
    actor: TOKEN_ACTOR + id,
    user: null,
    role: tenant ? null : maker.role,
    memberships: tenant ? [{ tenant, name: null, role }] : [],
    scopes: (scopes as Permission[]).filter((scope) => can(maker, scope, tenant)),
    closed,
  };
}

export async function principalOfToken(secret: string): Promise<Principal> {
  const expected = adminCheck();
  if (expected && timingSafeEqual(Buffer.from(fingerprint(secret)), Buffer.from(expected)))
    return ADMIN_TOKEN;
  const row =
    secret.startsWith(TOKEN_PREFIX) &&
    (await db().apiToken.findUnique({ where: { hash: hashSecret(secret) } }));
  if (!row) {
    throw new SluiceError(
      "unauthenticated",
      "This is neither an API token nor SLUICE_ADMIN_TOKEN. Tenants' keys do not work here.",
    );
  }
  const status = statusOf(row);
  if (status !== "active") throw new SluiceError("unauthenticated", `This token is ${status}.`);
  const principal = await borrowed(row);
  if (Date.now() - (row.lastUsedAt?.getTime() ?? 0) > MINUTE_MS) {
    await db().apiToken.update({ where: { id: row.id }, data: { lastUsedAt: new Date() } });
  }
  return principal;
}

/** A token stands for the person who made it. SLUICE_ADMIN_TOKEN and its tokens have none. */
export async function personBehind(tx: Transaction, { actor, user }: Principal): Promise<Principal["user"]> {
  if (!actor.startsWith(TOKEN_ACTOR)) return user;
  const token = await tx.apiToken.findUnique({ where: { id: actor.slice(TOKEN_ACTOR.length) } });
  return token?.userId ? tx.user.findUnique({ where: { id: token.userId } }) : null;
}
