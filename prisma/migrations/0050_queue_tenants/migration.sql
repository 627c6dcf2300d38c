-- In PL/pgSQL, which plans once: a change to thousands of tenants calls this for each row.
CREATE OR REPLACE FUNCTION queue_tenants(tenant text, plan text) RETURNS void LANGUAGE plpgsql AS $$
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
