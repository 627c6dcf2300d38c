CREATE TABLE "memberships" (
    "tenant_id" TEXT NOT NULL REFERENCES "tenants"("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    "user_id" TEXT NOT NULL REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE,
    "role" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "memberships_pkey" PRIMARY KEY ("tenant_id", "user_id")
);

CREATE INDEX "memberships_user_id_idx" ON "memberships"("user_id");

CREATE TABLE "sessions" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "user_id" TEXT NOT NULL REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE,
    "viewed_tenant" TEXT,
    "view_ends_at" TIMESTAMPTZ(3),
    "expires_at" TIMESTAMPTZ(3) NOT NULL
);

CREATE INDEX "sessions_user_id_idx" ON "sessions"("user_id");

CREATE TABLE "invitations" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "token_hash" TEXT NOT NULL UNIQUE,
    "tenant_id" TEXT REFERENCES "tenants"("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    "email" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "mailed" BOOLEAN NOT NULL,
    "issuer_id" TEXT REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    UNIQUE NULLS NOT DISTINCT ("tenant_id", "email")
);

CREATE TABLE "password_resets" (
    "token_hash" TEXT NOT NULL PRIMARY KEY,
    "user_id" TEXT NOT NULL REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE,
    "mailed" BOOLEAN NOT NULL,
    "issuer_id" TEXT REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE,
    "expires_at" TIMESTAMPTZ(3) NOT NULL
);

CREATE TABLE "visits" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "token_hash" TEXT UNIQUE,
    "tenant_id" TEXT NOT NULL REFERENCES "tenants"("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    "role" TEXT NOT NULL,
    "visitor" TEXT NOT NULL,
    "page" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL
);

CREATE INDEX "visits_expires_at_idx" ON "visits"("expires_at");

CALL keep_tenants_apart('memberships', 'invitations', 'visits');
