CREATE TABLE "logo" (
    "singleton" BOOLEAN NOT NULL DEFAULT true CHECK ("singleton"),
    "media_type" TEXT NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "logo_pkey" PRIMARY KEY ("singleton")
);

CREATE TABLE "api_tokens" (
    "id" TEXT NOT NULL,
    "tenant_id" TEXT,
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "hint" TEXT NOT NULL,
    "scopes" TEXT[],
    "made_by" TEXT NOT NULL,
    "user_id" TEXT,
    "admin_check" TEXT,
    "parent_id" TEXT REFERENCES "api_tokens"("id") ON DELETE CASCADE ON UPDATE CASCADE,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,
    "last_used_at" TIMESTAMPTZ(3),
    "revoked_at" TIMESTAMPTZ(3),

    CONSTRAINT "api_tokens_pkey" PRIMARY KEY ("id"),
    CONSTRAINT "one_maker" CHECK (("user_id" IS NULL) <> ("admin_check" IS NULL))
);

CREATE UNIQUE INDEX "api_tokens_hash_key" ON "api_tokens"("hash");

CREATE INDEX "api_tokens_tenant_id_created_at_idx" ON "api_tokens"("tenant_id", "created_at");

CREATE INDEX "api_tokens_user_id_idx" ON "api_tokens"("user_id");

CALL keep_tenants_apart('api_tokens');

-- Giving a person their role back must not bring their old tokens back with it.

CREATE FUNCTION revoke_members_tokens() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE api_tokens SET revoked_at = now()
  WHERE user_id = OLD.user_id AND tenant_id = OLD.tenant_id AND revoked_at IS NULL;
  RETURN NULL;
END $$;

CREATE TRIGGER revoke_tokens AFTER DELETE ON memberships FOR EACH ROW EXECUTE FUNCTION revoke_members_tokens();

CREATE FUNCTION revoke_operators_tokens() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE api_tokens SET revoked_at = now()
  WHERE user_id = OLD.id AND revoked_at IS NULL AND NOT EXISTS (
    SELECT FROM memberships WHERE memberships.user_id = OLD.id AND memberships.tenant_id = api_tokens.tenant_id);
  RETURN NULL;
END $$;

CREATE TRIGGER revoke_tokens AFTER DELETE ON users FOR EACH ROW EXECUTE FUNCTION revoke_operators_tokens();

CREATE TRIGGER revoke_tokens_with_role AFTER UPDATE OF role ON users
  FOR EACH ROW WHEN (OLD.role IS NOT NULL AND NEW.role IS NULL) EXECUTE FUNCTION revoke_operators_tokens();
