import type { Blocker } from "@/lib/contracts/support";
import type { Key, Prisma } from "@/lib/stores/generated/client";
import { reportsDb } from "@/lib/stores/postgres";
import { withCode, type Evidence } from "./evidence";

export function liveKeys(tenantId: string): Prisma.KeyWhereInput {
  return { tenantId, revokedAt: null, OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }] };
}

export const keyName = ({ name }: Key): string => `"${name}"`;

export async function keyNames(tenantId: string, ids: string[]): Promise<string[]> {
  const keys = await reportsDb().key.findMany({ where: { tenantId, id: { in: ids } } });
  return ids.map((id) => keys.filter((key) => key.id === id).map(keyName)[0] ?? id);
}

const blocker = (title: string, detail: string, remedy: string): Blocker => ({
  cause: "key",
  stops: "some",
  title,
  detail,
  remedy,
  until: null,
});

function deadKey(key: Key, rotated: boolean): Blocker[] {
  const sent = `Calls with the key ${keyName(key)} were refused in the last hour.`;
  if (key.revokedAt) return [blocker("A revoked key is still in use", sent, "Its client needs a new key.")];
  if (key.expiresAt && key.expiresAt <= new Date())
    return [blocker("An expired key is still in use", sent, "Put off the key's expiry, or issue a new key.")];
  // With none of the three, its expiry has been put off since.
  if (!rotated) return [];
  const remedy = `Its client needs the key's current secret, which ends in ${key.hint}.`;
  return [blocker("A rotated-out secret is still in use", sent, remedy)];
}

export async function keyBlockers({ tenantId, recent, fresh }: Evidence): Promise<Blocker[]> {
  const ids = withCode(recent, "invalid_api_key", "expired_api_key").flatMap(({ key }) => key ?? []);
  const [refused, live, signer] = await Promise.all([
    reportsDb().key.findMany({
      where: { tenantId, id: { in: ids } },
      include: { oldSecrets: { where: { until: { lte: new Date() } }, take: 1 } },
    }),
    reportsDb().key.findFirst({ where: liveKeys(tenantId) }),
    reportsDb().signingKey.findFirst({ where: { revokedAt: null } }),
  ]);
  const blockers = refused.flatMap((key) => deadKey(key, key.oldSecrets.length > 0));
  if (!live && !signer) {
    const detail = "Every key that it had is revoked or expired, or none was issued.";
    blockers.push({ ...blocker("It has no key that works", detail, "Issue a key."), stops: "all" });
  }
  if (withCode(fresh, "expired_token").length > 0) {
    const detail = "Calls came with signed tokens whose time was up.";
    blockers.push(
      blocker("Expired tokens are still in use", detail, "Its client must fetch new tokens sooner."),
    );
  }
  const [narrow] = withCode(fresh, "out_of_scope");
  if (narrow) {
    const remedy = "Widen the key's or token's models and endpoints, or call with another.";
    blockers.push(blocker("A key is used beyond its scope", narrow.message, remedy));
  }
  return blockers;
}
