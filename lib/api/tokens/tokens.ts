import { changeAt, type Change } from "@/lib/audit/change";
import { newestFirst, toPage, type Page, type PageQuery } from "@/lib/contracts/pages";
import type { Principal } from "@/lib/contracts/permissions";
import { type ApiToken, grantableScopes, type NewToken, type TokenInput } from "@/lib/contracts/tokens";
import { SluiceError } from "@/lib/core/errors";
import { hashSecret, newId, newSecret } from "@/lib/core/ids";
import { DAY_MS } from "@/lib/core/time";
import type { ApiToken as TokenRow } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import type { Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";
import { ADMIN_TOKEN, adminCheck, statusOf, TOKEN_ACTOR, TOKEN_PREFIX } from "./principal";

const HINT_LENGTH = 4;

function viewOf(row: TokenRow): ApiToken {
  const { id, name, hint, scopes, madeBy } = row;
  return {
    id,
    name,
    hint,
    scopes,
    madeBy,
    status: statusOf(row),
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt.toISOString(),
    lastUsedAt: row.lastUsedAt?.toISOString() ?? null,
  };
}

function changeOf(before: TokenRow | null, after: TokenRow): Change<ApiToken> {
  return {
    result: viewOf(after),
    ...changeAt(after.tenantId, `api-tokens/${after.id}`),
    before: before && viewOf(before),
    after: viewOf(after),
  };
}

/** Here and below, a `tenantId` of null means the operators' tokens. */
export async function listTokens(
  tx: Transaction,
  tenantId: string | null,
  query: PageQuery,
): Promise<Page<ApiToken>> {
  const rows = await tx.apiToken.findMany({
    where: { tenantId },
    ...newestFirst(query),
  });
  return toPage(rows.map(viewOf), query.limit, (token) => token.id);
}

type Lineage = Partial<Pick<TokenRow, "userId" | "adminCheck" | "parentId">> & { expiresAt: Date };

/** Whose rights the new token borrows, and until when. */
async function lineageOf(tx: Transaction, maker: Principal, input: TokenInput): Promise<Lineage> {
  const expiresAt = new Date(Date.now() + input.expiresInDays * DAY_MS);
  if (maker.user) return { userId: maker.user.id, expiresAt };
  if (maker.actor === ADMIN_TOKEN.actor) return { adminCheck: adminCheck(), expiresAt };
  if (!maker.actor.startsWith(TOKEN_ACTOR)) {
    throw new SluiceError(
      "forbidden",
      "A token would outlast this visit. Sign in with an account to make one.",
    );
  }
  if (input.scopes.includes("tokens:write")) {
    throw new SluiceError("forbidden", "A token cannot pass on tokens:write.", "scopes");
  }
  const id = maker.actor.slice(TOKEN_ACTOR.length);
  await lockAlone(tx, `api-tokens/${id}`);
  const parent = await tx.apiToken.findUniqueOrThrow({ where: { id } });
  if (parent.revokedAt) throw new SluiceError("unauthenticated", "This token is revoked.");
  if (expiresAt > parent.expiresAt) {
    const message = `expiresInDays must end by ${parent.expiresAt.toISOString()}, when the token that asks expires.`;
    throw new SluiceError("forbidden", message, "expiresInDays");
  }
  return { userId: parent.userId, adminCheck: parent.adminCheck, parentId: parent.id, expiresAt };
}

export async function createToken(
  tx: Transaction,
  tenantId: string | null,
  maker: Principal,
  input: TokenInput,
): Promise<Change<NewToken>> {
  if (tenantId) await requireTenant(tx, tenantId);
  const grantable = grantableScopes(maker, tenantId ?? undefined);
  const beyond = input.scopes.filter((scope) => !grantable.includes(scope));
  if (beyond.length > 0) {
    throw new SluiceError("forbidden", `You cannot give this token ${beyond.join(", ")}.`, "scopes");
  }
  const secret = newSecret(TOKEN_PREFIX);
  const row = await tx.apiToken.create({
    data: {
      id: newId("tok"),
      tenantId,
      name: input.name,
      hash: hashSecret(secret),
      hint: secret.slice(-HINT_LENGTH),
      scopes: input.scopes,
      // Tenants read this, and are not told who the operator's people are. The audit row names them.
      madeBy: tenantId && maker.role ? "operator" : maker.actor,
      ...(await lineageOf(tx, maker, input)),
    },
  });
  return { ...changeOf(null, row), result: { ...viewOf(row), secret } };
}

export async function revokeToken(
  tx: Transaction,
  tenantId: string | null,
  id: string,
): Promise<Change<ApiToken>> {
  await lockAlone(tx, `api-tokens/${id}`);
  const current = await tx.apiToken.findFirst({ where: { id, tenantId } });
  if (!current) throw new SluiceError("not_found", `There is no API token ${id} here.`);
  const data = { revokedAt: current.revokedAt ?? new Date() };
  await tx.apiToken.updateMany({ where: { parentId: id, revokedAt: null }, data });
  return changeOf(current, await tx.apiToken.update({ where: { id }, data }));
}
