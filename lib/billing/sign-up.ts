import { createHmac } from "node:crypto";
import type { Change } from "@/lib/audit/change";
import type { SignedUp, SignUpInput } from "@/lib/contracts/sign-up";
import { SluiceError, within } from "@/lib/core/errors";
import { hashSecret, KEY_PREFIX } from "@/lib/core/ids";
import { formatDecimal } from "@/lib/core/money";
import { DAY_MS } from "@/lib/core/time";
import { deriveKey } from "@/lib/stores/encryption";
import { lockAlone } from "@/lib/stores/locks";
import type { Transaction } from "@/lib/stores/postgres";
import { createKey, getKey } from "@/lib/tenants/keys";
import { getTenant, putTenant } from "@/lib/tenants/tenants";
import { createGrant } from "./grants";

/** A tenant signs up once, so this makes its opening grant idempotent. */
const OPENING_GRANT = "sign-up";

/** Derived, so that a repeat can be given the secret again although only its hash is stored. */
function secretFor(idempotencyKey: string, keyId: string): string {
  const digest = createHmac("sha256", deriveKey("first keys")).update(`${keyId} ${idempotencyKey}`).digest();
  return KEY_PREFIX + digest.subarray(0, 24).toString("base64url");
}

async function repeat(
  tx: Transaction,
  { id, grant }: SignUpInput,
  keyId: string | null,
  idempotencyKey: string,
): Promise<Change<SignedUp>> {
  const result = {
    tenant: await getTenant(id),
    grant: grant ? (await createGrant(tx, id, grant, OPENING_GRANT)).result : null,
    key: keyId ? { ...(await getKey(tx, id, keyId)), secret: secretFor(idempotencyKey, keyId) } : null,
  };
  return { result, subject: `tenants/${id}`, tenantId: id, before: null, after: null, documents: [] };
}

export async function signUp(
  tx: Transaction,
  input: SignUpInput,
  idempotencyKey?: string,
): Promise<Change<SignedUp>> {
  const { id, name, plan, grant: opening, key: firstKey } = input;
  const fingerprint = hashSecret(JSON.stringify([idempotencyKey, input]));
  await lockAlone(tx, `sign-ups/${id}`);
  const earlier = await tx.signUp.findFirst({
    where: { tenantId: id, fingerprint, createdAt: { gt: new Date(Date.now() - DAY_MS) } },
  });
  if (idempotencyKey && earlier) return repeat(tx, input, earlier.keyId, idempotencyKey);

  const tenant = await putTenant(tx, id, { name, plan });
  if (tenant.before !== null) {
    const advice =
      "Only a repeat within a day, with the same Idempotency-Key and body, gets the first answer.";
    throw new SluiceError("conflict", `A tenant with the ID ${id} exists already. ${advice}`, "id");
  }
  const secretOf = idempotencyKey ? (keyId: string) => secretFor(idempotencyKey, keyId) : undefined;
  const grant = opening && (await within("grant", () => createGrant(tx, id, opening, OPENING_GRANT)));
  const key = firstKey && (await within("key", () => createKey(tx, id, firstKey, secretOf)));
  if (idempotencyKey) await tx.signUp.create({ data: { tenantId: id, fingerprint, keyId: key?.result.id } });
  const { balance } = await tx.account.findUniqueOrThrow({ where: { tenantId: id } });
  return {
    ...tenant,
    result: {
      tenant: { ...tenant.result, balance: formatDecimal(balance) },
      grant: grant?.result ?? null,
      key: key?.result ?? null,
    },
    parts: [grant, key].flatMap((part) => part ?? []),
  };
}
