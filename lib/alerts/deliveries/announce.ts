import { readPreferences } from "@/lib/catalog/preferences";
import { ALERT_KINDS, KINDS } from "@/lib/core/alerts";
import { hashSecret, newId } from "@/lib/core/ids";
import type { Prisma } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import { hasSmtp } from "@/lib/stores/mail";
import { db, type Transaction } from "@/lib/stores/postgres";
import { MOST_TRIES } from "./attempt";

const ALERTS_AT_ONCE = 200;
/** For each address and tenant, so that nobody can flood a mailbox by making alerts fire. */
const MOST_MAILS_AN_HOUR = 30;
/** They all lead to one server, which should not get a connection for each address. */
const MAIL_LANES = 4;

const MONEY_KINDS = KINDS.filter((kind) => ALERT_KINDS[kind].money);

interface Recipient {
  tenantId: string | null;
  alertId: bigint | null;
  event: string;
  channelSerial: number | null;
  channelId: string | null;
  kind: string;
  address: string;
}

export function newDelivery(recipient: Recipient, triesLeft: number): Prisma.DeliveryCreateManyInput {
  const { kind, address, channelSerial } = recipient;
  const lane =
    kind === "mail"
      ? `mail-${parseInt(hashSecret(address)[0]!, 16) % MAIL_LANES}`
      : `channel-${channelSerial}`;
  return { ...recipient, id: newId("msg"), lane, triesLeft };
}

/** Marks the oldest alerts as announced, and gives their recipients. An address gets each mail once. */
function takeRecipients(
  tx: Transaction,
  tenantMail: boolean,
): Promise<(Recipient & { mailsThisHour: number })[]> {
  return tx.$queryRaw`
    WITH taken AS (
      SELECT *, 1 + (resolved_at IS NOT NULL)::int AS reached FROM alerts
      WHERE announced < 1 + (resolved_at IS NOT NULL)::int ORDER BY id LIMIT ${ALERTS_AT_ONCE}),
    marked AS (UPDATE alerts SET announced = reached FROM taken WHERE alerts.id = taken.id),
    events AS (SELECT * FROM taken, generate_series(announced + 1, reached) AS step),
    recipients AS (
      SELECT channels.tenant_id, events.id, step, serial, channels.id AS channel_id, channels.kind, address
      FROM events, LATERAL (
        SELECT * FROM channels WHERE for_operator AND tenant_id IS NULL
        UNION ALL SELECT * FROM channels WHERE for_tenant AND tenant_id = events.tenant_id) AS channels
      WHERE enabled AND (kinds = '{}' OR events.kind = ANY (kinds)) AND (step = 1 OR created_at <= fired_at)
        AND (channels.kind <> 'mail' OR vouched OR EXISTS (
          SELECT FROM memberships JOIN users ON users.id = user_id WHERE tenant_id = channels.tenant_id AND email = address AND confirmed))
      UNION ALL
      SELECT tenant_id, events.id, step, NULL, NULL, 'mail', email
      FROM events JOIN memberships USING (tenant_id) JOIN users ON users.id = user_id LEFT JOIN alert_choices USING (tenant_id)
      WHERE step = 1 AND for_tenant AND kind = ANY (${MONEY_KINDS}::text[]) AND mail_people IS NOT false
        AND memberships.role IN ('owner', 'billing') AND confirmed
      UNION ALL
      SELECT NULL, events.id, step, NULL, NULL, 'mail', email FROM events, users
      WHERE step = 1 AND NOT of_tenant AND for_operator AND confirmed
        AND (role = 'admin' OR role = 'support' AND kind = 'case' OR role = 'finance' AND kind = ANY (${MONEY_KINDS}::text[])))
    SELECT DISTINCT ON (id, step, tenant_id, address, CASE WHEN kind <> 'mail' THEN serial END)
      tenant_id AS "tenantId", id AS "alertId", (ARRAY['alert.fired', 'alert.resolved'])[step] AS event,
      serial AS "channelSerial", channel_id AS "channelId", kind, address,
      CASE WHEN kind = 'mail' THEN (
        SELECT count(*)::int FROM deliveries
        WHERE tenant_id = recipients.tenant_id AND address = recipients.address AND created_at > now() - interval '1 hour') END AS "mailsThisHour"
    FROM recipients WHERE kind <> 'mail' OR ${hasSmtp()}::boolean AND (tenant_id IS NULL OR ${tenantMail}::boolean)
    ORDER BY id, step, tenant_id, address, CASE WHEN kind <> 'mail' THEN serial END, serial`;
}

/** Gives the alerts that have fired or resolved their deliveries, exactly once. */
export function announce(): Promise<void> {
  return db().$transaction(async (tx) => {
    await lockAlone(tx, "alerts/announcing");
    const recipients = await takeRecipients(tx, (await readPreferences(tx, "portal")).tenantMail);
    const mailed = new Map<string, number>();
    const data = recipients.map(({ mailsThisHour, ...recipient }) => {
      const delivery = newDelivery(recipient, MOST_TRIES);
      if (recipient.kind !== "mail" || recipient.tenantId === null) return delivery;
      const mailbox = `${recipient.tenantId} ${recipient.address}`;
      mailed.set(mailbox, (mailed.get(mailbox) ?? mailsThisHour) + 1);
      if (mailed.get(mailbox)! <= MOST_MAILS_AN_HOUR) return delivery;
      const error = `Not sent: this address has had ${MOST_MAILS_AN_HOUR} alerts within an hour.`;
      const attempts = [{ at: new Date().toISOString(), durationMs: 0, status: null, error }];
      return { ...delivery, status: "failed", dueAt: null, attempts };
    });
    await tx.delivery.createMany({ data });
  });
}
