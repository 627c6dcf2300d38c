import { publishDocuments } from "@/lib/admission/documents";
import { rearrangeAccounts } from "@/lib/billing/rearrange";
import { db } from "@/lib/stores/postgres";
import { redis } from "@/lib/stores/redis";
import { clearPending } from "./outbox";
import { readSnapshot, type Snapshot } from "./snapshot";

const PAGE_SIZE = 500;

interface Selection {
  pending?: true;
}

function readPage(selection: Selection, after: string | undefined): Promise<Snapshot> {
  return db().$transaction(
    async (tx) => {
      const where = { ...selection, name: { gt: after } };
      return readSnapshot(
        tx,
        await tx.publication.findMany({ where, orderBy: { name: "asc" }, take: PAGE_SIZE }),
      );
    },
    { isolationLevel: "RepeatableRead" },
  );
}

async function publish(selection: Selection): Promise<void> {
  let after: string | undefined;
  do {
    const { publications, documents, balances, spends } = await readPage(selection, after);
    if (publications.length === 0) return;
    for (const part of spends) await publishDocuments(await redis(), [], part);
    await publishDocuments(await redis(), documents, balances);
    await clearPending(publications);
    after = publications[PAGE_SIZE - 1]?.name;
  } while (after);
}

/** When this resolves, Redis has every change that was committed before it was called. */
export async function publishPending(): Promise<void> {
  if (await db().rearrangement.findFirst()) {
    // First, so that rearranging a large plan does not keep a revoked key alive.
    await publish({ pending: true });
    await rearrangeAccounts();
  }
  await publish({ pending: true });
}

/** Every document and booked balance, for a Redis that may have lost them. */
export function publishEverything(): Promise<void> {
  return publish({});
}
