CREATE INDEX "accounts_renews_at_idx" ON "accounts"("renews_at");

CREATE TABLE "expiries" (
    "grant_id" TEXT NOT NULL PRIMARY KEY,
    "tenant_id" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL
);

CREATE INDEX "expiries_expires_at_idx" ON "expiries"("expires_at");

CREATE TABLE "budgets" (
    "serial" SERIAL PRIMARY KEY,
    "id" TEXT NOT NULL,
    "tenant_id" TEXT REFERENCES "tenants"("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    "plan_id" TEXT REFERENCES "plans"("id") ON DELETE CASCADE ON UPDATE CASCADE,
    "set_by" TEXT NOT NULL,
    "amount" BIGINT NOT NULL,
    "period" TEXT NOT NULL,
    "per" TEXT NOT NULL,
    "only" TEXT,
    "blocks" BOOLEAN NOT NULL,
    "alert_at" INTEGER[] NOT NULL,

    CHECK (num_nonnulls(tenant_id, plan_id) = 1)
);

CREATE UNIQUE INDEX "budgets_tenant_id_id_key" ON "budgets"("tenant_id", "id");
CREATE UNIQUE INDEX "budgets_plan_id_id_key" ON "budgets"("plan_id", "id");

CREATE TABLE "spends" (
    "tenant_id" TEXT NOT NULL,
    "per" TEXT NOT NULL,
    "start_ms" BIGINT NOT NULL,
    "end_ms" BIGINT NOT NULL,
    "subject" TEXT NOT NULL,
    "amount" BIGINT NOT NULL,

    PRIMARY KEY ("tenant_id", "per", "start_ms", "end_ms", "subject")
) WITH (fillfactor = 60);

CREATE INDEX "spends_end_ms_idx" ON "spends"("end_ms");

CREATE TABLE "crossings" (
    "tenant_id" TEXT NOT NULL,
    "budget_id" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "start_ms" BIGINT NOT NULL,
    "end_ms" BIGINT NOT NULL,
    "amount" BIGINT NOT NULL,
    "percent" INTEGER NOT NULL,
    "spent" BIGINT NOT NULL,
    "alerted" BOOLEAN NOT NULL DEFAULT false,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    PRIMARY KEY ("tenant_id", "budget_id", "subject", "start_ms", "end_ms", "amount", "percent")
);

CREATE INDEX "crossings_end_ms_idx" ON "crossings"("end_ms");
CREATE INDEX "crossings_to_alert" ON "crossings"("created_at") WHERE NOT "alerted";

CREATE TABLE "rearrangements" (
    "tenant_id" TEXT NOT NULL PRIMARY KEY,
    "queued_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CALL keep_tenants_apart('expiries', 'budgets', 'spends', 'crossings', 'rearrangements');

-- Whatever changes a tenant's monthly grant or budgets queues it, however the change was made.
-- Updating a queued row locks it, so that it cannot be taken before this change has committed.

-- In PL/pgSQL, which plans once: a change to thousands of tenants calls this for each row.
CREATE FUNCTION queue_tenants(tenant text, plan text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF tenant IS NOT NULL THEN
    INSERT INTO rearrangements (tenant_id) VALUES (tenant)
    ON CONFLICT (tenant_id) DO UPDATE SET queued_at = excluded.queued_at;
  END IF;
  IF plan IS NOT NULL THEN
    INSERT INTO rearrangements (tenant_id) SELECT id FROM tenants WHERE plan_id = plan ORDER BY id
    ON CONFLICT (tenant_id) DO UPDATE SET queued_at = excluded.queued_at;
  END IF;
END $$;

CREATE FUNCTION rearrange() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  CASE TG_TABLE_NAME
    WHEN 'tenants' THEN PERFORM queue_tenants(NEW.id, NULL);
    WHEN 'plans' THEN PERFORM queue_tenants(NULL, NEW.id);
    ELSE PERFORM queue_tenants(coalesce(NEW.tenant_id, OLD.tenant_id), coalesce(NEW.plan_id, OLD.plan_id));
  END CASE;
  RETURN NULL;
END $$;

CREATE TRIGGER rearrange_new AFTER INSERT ON tenants FOR EACH ROW EXECUTE FUNCTION rearrange();
CREATE TRIGGER rearrange AFTER UPDATE ON tenants FOR EACH ROW
  WHEN ((OLD.plan_id, OLD.time_zone) <> (NEW.plan_id, NEW.time_zone)) EXECUTE FUNCTION rearrange();
CREATE TRIGGER rearrange AFTER UPDATE ON plans FOR EACH ROW
  WHEN (OLD.monthly_grant <> NEW.monthly_grant) EXECUTE FUNCTION rearrange();
CREATE TRIGGER rearrange AFTER INSERT OR UPDATE OR DELETE ON budgets FOR EACH ROW EXECUTE FUNCTION rearrange();
