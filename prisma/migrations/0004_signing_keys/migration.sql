CREATE TABLE "old_secrets" (
    "hash" TEXT NOT NULL,
    "key_id" TEXT NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "hint" TEXT NOT NULL,
    "until" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "old_secrets_pkey" PRIMARY KEY ("hash")
);

CREATE INDEX "old_secrets_key_id_until_idx" ON "old_secrets"("key_id", "until");

ALTER TABLE "old_secrets" ADD CONSTRAINT "old_secrets_key_id_fkey" FOREIGN KEY ("key_id") REFERENCES "keys"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

CREATE TABLE "signing_keys" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "secret" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "last_used_at" TIMESTAMPTZ(3),
    "revoked_at" TIMESTAMPTZ(3),

    CONSTRAINT "signing_keys_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "sign_ups" (
    "tenant_id" TEXT NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "key_id" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "sign_ups_pkey" PRIMARY KEY ("tenant_id")
);

CALL keep_tenants_apart('old_secrets', 'sign_ups');
