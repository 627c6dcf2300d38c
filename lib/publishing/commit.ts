import type { Author, Change } from "@/lib/audit/change";
import { writeAuditRows } from "@/lib/audit/rows";
import { messageOf } from "@/lib/core/errors";
import { log } from "@/lib/core/log";
import { changeTransaction, type Transaction } from "@/lib/stores/postgres";
import { markPending } from "./outbox";
import { publishPending } from "./publish";

interface Committed<T> {
  result: T;
  /** False when the change stands but Redis does not have it yet. The worker's sweep publishes it. */
  published: boolean;
}

/** Adds a change's audit row and outbox rows to its transaction. */
export async function recordChange<T>(tx: Transaction, author: Author, change: Change<T>): Promise<T> {
  const changes = [change, ...(change.parts ?? [])];
  await writeAuditRows(tx, author, changes);
  await markPending(
    tx,
    changes.flatMap(({ documents }) => documents),
  );
  return change.result;
}

export async function commitAndPublish<T>(apply: (tx: Transaction) => Promise<T>): Promise<Committed<T>> {
  const result = await changeTransaction(apply);
  try {
    await publishPending();
    return { result, published: true };
  } catch (error) {
    log.warn({ cause: messageOf(error) }, "A change is saved but not published yet");
    return { result, published: false };
  }
}
