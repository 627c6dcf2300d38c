import { readPreferences } from "@/lib/catalog/preferences";
import { ALERT_KINDS, type AlertKind } from "@/lib/core/alerts";
import type { Statements } from "@/lib/stores/postgres";

export interface AlertName {
  /** A line of ALERT_KINDS. */
  kind: AlertKind;
  tenantId?: string;
  /** Tells it from others of its kind and tenant. */
  key: string;
}

export interface Notice extends AlertName {
  audience: "operator" | "tenant" | "both";
  /** Both are plain text. The tenant's name is added where it is needed. */
  title: string;
  text: string;
  /**
   * The cause. For the audience "operator", a page of the console, such as /capacity.
   * Otherwise a page that is below both /portal/ID and /tenants/ID, such as /usage.
   */
  path?: string;
  /** For webhooks. Everyone in the audience sees them. */
  facts?: Record<string, string | number | null>;
}

async function insert(tx: Statements, notices: Notice[], lasts: boolean): Promise<void> {
  if (notices.length === 0) return;
  const hidesMoney = (await readPreferences(tx, "portal")).closedSections.includes("billing");
  const rows = notices.map(({ audience, facts, ...notice }) => {
    const { tenants, money } = ALERT_KINDS[notice.kind];
    const ofTenant = audience !== "operator" && notice.tenantId !== undefined;
    const forTenant = ofTenant && tenants && !(money && hidesMoney);
    return { ...notice, facts: facts ?? {}, ofTenant, forTenant, forOperator: audience !== "tenant" };
  });
  await tx.$executeRaw`
    INSERT INTO alerts (kind, tenant_id, key, for_operator, for_tenant, title, text, path, of_tenant, lasts, facts)
    SELECT kind, "tenantId", key, "forOperator", "forTenant" AND NOT coalesce(kind = ANY (muted), false),
      title, text, path, "ofTenant", ${lasts}::boolean, facts
    FROM ROWS FROM (json_to_recordset(${JSON.stringify(rows)}::json) AS (
      kind text, "tenantId" text, key text, "forOperator" boolean, "forTenant" boolean,
      title text, text text, path text, "ofTenant" boolean, facts jsonb)) WITH ORDINALITY AS notice
    LEFT JOIN alert_choices ON tenant_id = "tenantId"
    ORDER BY ordinality
    ON CONFLICT DO NOTHING`;
}

/** Tells of events, each once however often it is told. Nothing is sent unless `tx` commits. */
export function notify(tx: Statements, notices: Notice | Notice[]): Promise<void> {
  return insert(tx, [notices].flat(), false);
}

/** Begins an episode of each condition that is not in one. */
export function raise(tx: Statements, notices: Notice | Notice[]): Promise<void> {
  return insert(tx, [notices].flat(), true);
}

/** Ends the episode of each condition that is in one. */
export async function resolve(tx: Statements, names: AlertName | AlertName[]): Promise<void> {
  const rows = [names].flat().map(({ kind, tenantId = "", key }) => ({ kind, tenantId, key }));
  if (rows.length === 0) return;
  await tx.$executeRaw`
    UPDATE alerts SET resolved_at = now()
    FROM json_to_recordset(${JSON.stringify(rows)}::json) AS name(kind text, "tenantId" text, key text)
    WHERE (alerts.kind, coalesce(tenant_id, ''), alerts.key) = (name.kind, "tenantId", name.key)
      AND lasts AND resolved_at IS NULL`;
}
