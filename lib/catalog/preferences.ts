import type { z } from "zod";
import type { Change } from "@/lib/audit/change";
import { accounting } from "@/lib/contracts/accounting";
import { billTolerance } from "@/lib/contracts/bills";
import { CATALOG_DOCUMENT } from "@/lib/contracts/documents";
import { alertRules } from "@/lib/contracts/alert-rules";
import { firstRunChoice } from "@/lib/contracts/first-run";
import { patched, type Patch } from "@/lib/contracts/patch";
import { portal } from "@/lib/contracts/portal";
import { refundRules } from "@/lib/contracts/refunds";
import { supportCaps } from "@/lib/contracts/support";
import { moneyIn, type Money } from "@/lib/core/amounts";
import { lockAlone } from "@/lib/stores/locks";
import type { Statements, Transaction } from "@/lib/stores/postgres";
import { retentionChoice } from "@/lib/contracts/data";

/** Each topic is also its path in the API, and its schema holds its defaults. */
const TOPICS = {
  accounting,
  "bill-tolerance": billTolerance,
  "alert-rules": alertRules,
  "first-run": firstRunChoice,
  portal,
  retention: retentionChoice,
  "support-caps": supportCaps,
  "refund-rules": refundRules,
};

type Topic = keyof typeof TOPICS;
type Chosen<T extends Topic> = z.output<(typeof TOPICS)[T]>;

export async function readPreferences<T extends Topic>(tx: Statements, topic: T): Promise<Chosen<T>> {
  const [row] = await tx.$queryRaw<
    { value: unknown }[]
  >`SELECT value FROM preferences WHERE topic = ${topic}`;
  return TOPICS[topic].parse(row?.value ?? {}) as Chosen<T>;
}

/** For any text that tenants read. */
export async function readTenantsMoney(tx: Statements): Promise<Money> {
  return moneyIn((await readPreferences(tx, "accounting")).creditUnit);
}

export async function putPreferences<T extends Topic>(
  tx: Transaction,
  topic: T,
  patch: Patch<Chosen<T>>,
): Promise<Change<Chosen<T>>> {
  await lockAlone(tx, `preferences/${topic}`);
  const before = await readPreferences(tx, topic);
  const after = TOPICS[topic].parse(patched(before, patch)) as Chosen<T>;
  await tx.preference.upsert({ where: { topic }, create: { topic, value: after }, update: { value: after } });
  // Gateways word their refusals in the credit unit.
  const documents = topic === "accounting" ? [CATALOG_DOCUMENT] : [];
  return { result: after, subject: topic, before, after, documents };
}
