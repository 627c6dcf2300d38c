import { createSecretKey, type KeyObject } from "node:crypto";
import type { Redis } from "ioredis";
import { LRUCache } from "lru-cache";
import type { LookUp } from "@/lib/admission/documents";
import {
  isBuiltInKey,
  PLAYGROUND_KEY,
  SIGNED_KEY_PREFIX,
  signingKeyDocument,
  type KeyDocument,
  type SigningKeyDocument,
} from "@/lib/contracts/documents";
import { hashSecret, KEY_PREFIX } from "@/lib/core/ids";
import { OwnedRefusal, Refusal } from "@/lib/core/refusals";
import { openSigningSecret } from "@/lib/tenants/signing-keys";
import type { Call } from "./call";
import { Caller } from "./caller";
import { Catalog } from "./catalog";
import { credentialOf, NO_KEY, signedHash, sourceOf } from "./credentials";
import { LookUps } from "./look-ups";
import { unavailable } from "./refusals";
import { playgroundSecret, signerOf, UNKNOWN_SIGNING_KEY, verifyToken } from "./tokens";

const CACHED_KEYS = 50_000;

const UNKNOWN_KEY = new Refusal("invalid_api_key", "This API key is not valid, or has been revoked.");
const EXPIRED_KEY = new Refusal("expired_api_key", "This API key has expired, or has been rotated out.");
const SUSPENDED = new Refusal(
  "tenant_suspended",
  "This account is suspended. Contact support to have it restored.",
);

type Found = LookUp<KeyDocument | SigningKeyDocument>;

const hasExpired = ({ expiresMs }: KeyDocument, nowMs: number): boolean => nowMs >= (expiresMs ?? Infinity);

/** Tokens call as a key that narrows nothing. What a single token narrows goes with its call. */
export function keyOfTokens(kid: string, tenant: string, version: number): KeyDocument {
  const id = isBuiltInKey(kid) ? kid : SIGNED_KEY_PREFIX + kid;
  return { version, id, tenant, revoked: false, limits: {}, models: null, endpoints: null, expiresMs: null };
}

/** Keys in good standing. An entry may be out of date for any time: admission checks its versions. */
export class Callers {
  private readonly cache = new LRUCache<string, Caller>({ max: CACHED_KEYS });
  /** By kid. A secret never changes, and revoking it shows in its callers' versions. */
  private readonly secrets = new Map<string, KeyObject>();
  private catalog = new Catalog({ version: 0, providers: [], models: [], plans: [], creditUnit: null });

  private readonly lookUps: LookUps<KeyDocument | SigningKeyDocument>;

  constructor(
    redis: Redis,
    private readonly forBatches = false,
  ) {
    this.lookUps = new LookUps(redis, () => this.catalog.version);
  }

  /** From the cache where it can be, since admission will check that. */
  authenticate(call: Call): Caller | Promise<Caller> {
    const find = (keyHash: string): Caller | Promise<Caller> =>
      this.cached(keyHash, call.startMs) ?? this.current(keyHash);
    const identified = this.identify(call);
    return typeof identified === "string" ? find(identified) : identified.then(find);
  }

  /** The hash of the call's key, or else `otherwise`. It is a promise only when a signing key is new here. */
  identify(call: Call, otherwise?: string): string | Promise<string> {
    const credential = credentialOf(call.client);
    if (!credential) {
      if (otherwise) return otherwise;
      throw NO_KEY;
    }
    if (credential.startsWith(KEY_PREFIX)) return hashSecret(credential);
    const kid = signerOf(credential);
    const verify = (secret: KeyObject): string => {
      call.claims = verifyToken(credential, secret, call.startMs);
      return signedHash(kid, call.claims.tenant);
    };
    const secret = kid === PLAYGROUND_KEY ? playgroundSecret() : this.secrets.get(kid);
    return secret ? verify(secret) : this.learnSecret(kid).then(verify);
  }

  cached(keyHash: string, nowMs: number): Caller | undefined {
    const caller = this.cache.get(keyHash);
    // Its expiry may have been put off since.
    if (!caller || hasExpired(caller.key, nowMs)) return undefined;
    return caller.catalog === this.catalog ? caller : this.remember(keyHash, caller);
  }

  /** As published at this moment. */
  async current(keyHash: string): Promise<Caller> {
    const { document, kid, tenantId } = sourceOf(keyHash);
    const found = await this.lookUps.find(document, tenantId);
    this.cache.delete(keyHash);
    const key = kid ? this.signedKeyIn(found, kid, tenantId!) : (found.key as KeyDocument | null);
    if (!key) throw UNKNOWN_KEY;
    const owner = { tenantId: key.tenant, keyId: key.id };
    if (key.revoked) throw new OwnedRefusal(UNKNOWN_KEY, owner);
    if (hasExpired(key, Date.now())) throw new OwnedRefusal(EXPIRED_KEY, owner);
    const { tenant, catalog } = found;
    if (!tenant) throw unavailable("closed");
    if (tenant.suspended) throw new OwnedRefusal(SUSPENDED, owner);
    if (catalog && catalog.version !== this.catalog.version) this.catalog = new Catalog(catalog);
    const caller = this.remember(keyHash, { key, tenant });
    if (!caller) throw unavailable("stale");
    return caller;
  }

  private async learnSecret(kid: string): Promise<KeyObject> {
    const sealed = ((await this.lookUps.find(signingKeyDocument(kid))).key as SigningKeyDocument | null)
      ?.secret;
    if (!sealed) throw UNKNOWN_SIGNING_KEY;
    const secret = createSecretKey(openSigningSecret(kid, sealed), "utf8");
    this.secrets.set(kid, secret);
    return secret;
  }

  private signedKeyIn({ key, tenant }: Found, kid: string, tenantId: string): KeyDocument {
    if (!isBuiltInKey(kid) && !(key as SigningKeyDocument | null)?.secret) {
      this.secrets.delete(kid);
      throw UNKNOWN_SIGNING_KEY;
    }
    if (!tenant)
      throw new Refusal("unknown_tenant", `This token names the tenant ${tenantId}, which does not exist.`);
    return keyOfTokens(kid, tenantId, key?.version ?? 0);
  }

  private remember(keyHash: string, { key, tenant }: Pick<Caller, "key" | "tenant">): Caller | undefined {
    const plan = this.catalog.plans.get(tenant.plan);
    const caller = plan && new Caller(keyHash, key, tenant, plan, this.catalog, this.forBatches);
    this.cache.set(keyHash, caller);
    return caller;
  }
}
