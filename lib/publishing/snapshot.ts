import { publishedModel, readModels } from "@/lib/catalog/model-rows";
import { publishedPlan } from "@/lib/catalog/plans";
import { publishedProvider } from "@/lib/catalog/providers";
import {
  CATALOG_DOCUMENT,
  keyDocument,
  signingKeyDocument,
  tenantDocument,
  type CatalogDocument,
} from "@/lib/contracts/documents";
import type { Balance } from "@/lib/ledger/entries";
import type { Publication } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { publishedExceptions } from "@/lib/tenants/exceptions";
import { publishedKeys } from "@/lib/tenants/keys";
import { publishedOwnProvider } from "@/lib/tenants/own-providers";
import { activeBoosts, publishedBoost } from "@/lib/tenants/quotas/boosts";
import { publishedSigningKeys } from "@/lib/tenants/signing-keys";
import { publishedTenant } from "@/lib/tenants/tenants";

export interface Snapshot {
  publications: Publication[];
  documents: { name: string; document: { version: number } }[];
  balances: Balance[];
}

async function readCatalog(tx: Transaction): Promise<Omit<CatalogDocument, "version">> {
  return {
    providers: (await tx.provider.findMany()).map(publishedProvider),
    models: (await readModels(tx)).map(publishedModel),
    plans: (await tx.plan.findMany()).map(publishedPlan),
  };
}

/** `tx` must be the snapshot that `publications` came from, so that each version gets its own contents. */
export async function readSnapshot(tx: Transaction, publications: Publication[]): Promise<Snapshot> {
  const names = publications.map(({ name }) => name);
  const idsAfter = (prefix: string): string[] =>
    names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  const tenantIds = idsAfter(tenantDocument(""));
  const keyHashes = idsAfter(keyDocument(""));
  const signingKeyIds = idsAfter(signingKeyDocument(""));

  const contents = new Map<string, object>();
  const balances: Balance[] = [];
  if (names.includes(CATALOG_DOCUMENT)) contents.set(CATALOG_DOCUMENT, await readCatalog(tx));
  if (tenantIds.length > 0) {
    const exceptions = await publishedExceptions(tx, tenantIds);
    for (const row of await tx.tenant.findMany({
      where: { id: { in: tenantIds } },
      include: { account: true, boosts: { where: activeBoosts() }, ownProviders: { orderBy: { id: "asc" } } },
    })) {
      contents.set(tenantDocument(row.id), {
        ...publishedTenant(row),
        boosts: row.boosts.map(publishedBoost),
        rates: exceptions.get(row.id) ?? {},
        ownProviders: row.ownProviders.map(publishedOwnProvider),
      });
      if (row.account) balances.push(row.account);
    }
  }
  const keys = [
    ...(keyHashes.length > 0 ? await publishedKeys(tx, keyHashes) : []),
    ...(signingKeyIds.length > 0 ? await publishedSigningKeys(tx, signingKeyIds) : []),
  ];
  for (const [name, key] of keys) contents.set(name, key);
  const documents = publications
    .filter(({ name }) => contents.has(name))
    .map(({ name, version }) => ({ name, document: { ...contents.get(name), version: Number(version) } }));
  return { publications, documents, balances };
}
