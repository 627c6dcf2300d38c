import type { ReactNode } from "react";
import { readIfPermitted } from "@/app/signed-in";
import { ModelsPage } from "@/components/models/models-page";
import { listDifferences } from "@/lib/catalog/catalogue/differences";
import { reportsDb } from "@/lib/stores/postgres";

export default async function Models(): Promise<ReactNode> {
  return (
    <ModelsPage differences={await readIfPermitted("catalog:read", () => listDifferences(reportsDb()))} />
  );
}
