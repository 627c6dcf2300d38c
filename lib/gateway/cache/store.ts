import { messageOf } from "@/lib/core/errors";
import { log } from "@/lib/core/log";
import { OneAtATime } from "@/lib/core/one-at-a-time";
import { settings } from "@/lib/core/settings";
import { bulkTransaction, CACHE_TIMEOUT_MS, cacheReads, cacheWrites } from "@/lib/stores/postgres";
import { openAnswer, sealAnswer, type CachedAnswer } from "./answer";
import type { Address } from "./key";

/** Its row and its places in the indexes, so that the caps bound the number of answers too. */
const ROW_BYTES = 400;
/** How long Postgres is left alone after it has failed, so that calls do not each wait for it. */
const REST_MS = 2000;
const SWEPT_AT_ONCE = 500;

/** The answers in Postgres. Nothing here rejects: a failure is a miss, or an answer that is not kept. */
export class AnswerStore {
  private readonly turns = new OneAtATime();
  private readonly restsUntil = { read: 0, write: 0 };

  find(address: Address): Promise<CachedAnswer | null> {
    return this.inTurn("read", address, async () => {
      const { rows } = await cacheReads().query<{ sealed: Buffer }>(
        "SELECT sealed FROM cached_answers WHERE key = $1 AND tenant_id = $2 AND expires_at > now()",
        [address.key, address.tenantId],
      );
      return rows[0] ? openAnswer(address, rows[0].sealed).catch(() => null) : null;
    });
  }

  async keep(address: Address, answer: CachedAnswer): Promise<void> {
    await this.inTurn("write", address, async () => {
      const sealed = await sealAnswer(address, answer);
      await cacheWrites().query("SELECT keep_answer($1, $2, $3, $4, $5, $6)", [
        ...[address.key, address.tenantId, address.generation, sealed, sealed.length + ROW_BYTES],
        settings().SLUICE_RESPONSE_CACHE_MB * 2 ** 20,
      ]);
    });
  }

  /** A tenant has one read and one write under way, so its flood never queues ahead of another's call. */
  private inTurn<T>(kind: "read" | "write", { tenantId }: Address, job: () => Promise<T>): Promise<T | null> {
    const lastStartMs = performance.now() + CACHE_TIMEOUT_MS;
    return this.turns.run(`${kind} ${tenantId}`, () => {
      const nowMs = performance.now();
      if (nowMs > lastStartMs || nowMs < this.restsUntil[kind]) return null;
      return job().catch((error: unknown) => {
        this.restsUntil[kind] = performance.now() + REST_MS;
        log.warn({ cause: messageOf(error) }, `The response cache could not ${kind}`);
        return null;
      });
    });
  }
}

/** Deletes answers that were purged or have expired. True when more are waiting. */
export function sweepAnswers(): Promise<boolean> {
  return bulkTransaction(async (tx) => {
    const dead = await tx.$queryRaw<{ key: string }[]>`
      SELECT key FROM cache_sizes AS size JOIN cache_settings AS setting USING (tenant_id), LATERAL (
        SELECT key FROM cached_answers WHERE tenant_id = size.tenant_id AND generation = size.generation OFFSET 0) AS purged
      WHERE size.generation <> setting.generation
      UNION ALL SELECT key FROM cached_answers WHERE expires_at <= now()
      LIMIT ${SWEPT_AT_ONCE}`;
    if (dead.length === 0) return false;
    // The lock of `keep_answer`, which may have stored one of these keys anew meanwhile.
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('sluice.cache'))`;
    await tx.$executeRaw`
      DELETE FROM cached_answers AS answer WHERE key = ANY (${dead.map(({ key }) => key)}::text[])
        AND (expires_at <= now() OR generation <> (SELECT generation FROM cache_settings WHERE tenant_id = answer.tenant_id))`;
    return dead.length === SWEPT_AT_ONCE;
  });
}
