import { changeAt, type Change } from "@/lib/audit/change";
import type { Delivery, DeliveryQuery } from "@/lib/contracts/channels";
import { belowCursor, toPage, type Page } from "@/lib/contracts/pages";
import { SluiceError } from "@/lib/core/errors";
import type { Alert, Delivery as DeliveryRow } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { requireChannel, type ChannelName } from "../channels";
import { newDelivery } from "./announce";

const include = { alert: true };

function viewOf(row: DeliveryRow & { alert: Alert | null }): Delivery {
  const { id, event, kind, address, status, attempts } = row as unknown as Delivery;
  return {
    ...{ id, event, kind, address, status, attempts },
    alert: row.alert && { id: String(row.alert.id), title: row.alert.title, tenant: row.alert.tenantId },
    channel: row.channelId,
    nextAttemptAt: row.dueAt?.toISOString() ?? null,
    createdAt: row.createdAt.toISOString(),
  };
}

export async function listDeliveries(
  tx: Transaction,
  tenantId: string | null,
  query: DeliveryQuery,
): Promise<Page<Delivery>> {
  const rows = await tx.delivery.findMany({
    where: { tenantId, channelId: query.channel, status: query.status, serial: belowCursor(query.cursor) },
    orderBy: { serial: "desc" },
    take: query.limit + 1,
    include,
  });
  const { items, nextCursor } = toPage(rows, query.limit, ({ serial }) => String(serial));
  return { items: items.map(viewOf), nextCursor };
}

export async function testChannel(tx: Transaction, name: ChannelName): Promise<Change<Delivery>> {
  const { tenantId, serial, id, kind, address } = await requireChannel(tx, name);
  const data = newDelivery(
    { tenantId, alertId: null, event: "test", channelSerial: serial, channelId: id, kind, address },
    1,
  );
  const result = viewOf(await tx.delivery.create({ data, include }));
  return { ...changeAt(tenantId, `channels/${id}`), result, before: null, after: { delivery: result.id } };
}

/** One that has ended gets one more attempt. One that is waiting has its next attempt now. */
export async function retryDelivery(
  tx: Transaction,
  tenantId: string | null,
  id: string,
): Promise<Change<Delivery>> {
  const old = await tx.delivery.findFirst({ where: { tenantId, id } });
  if (!old) throw new SluiceError("not_found", `There is no delivery ${id}.`);
  if (old.channelId !== null && old.channelSerial === null)
    throw new SluiceError("conflict", "Its channel has been deleted.");
  const data = {
    status: "pending",
    dueAt: new Date(),
    triesLeft: old.status === "pending" ? old.triesLeft : 1,
  };
  const result = viewOf(await tx.delivery.update({ where: { id }, data, include }));
  return {
    ...changeAt(tenantId, `deliveries/${id}`),
    result,
    before: { status: old.status },
    after: { status: result.status },
  };
}
