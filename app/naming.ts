import type { Metadata } from "next";
import { headers } from "next/headers";
import { cache } from "react";
import { pageAt, type Section } from "@/components/shell/pages";
import { readPreferences } from "@/lib/catalog/preferences";
import { type Brand, portal } from "@/lib/contracts/portal";
import { db } from "@/lib/stores/postgres";
import { PATH_HEADER } from "./page-request";

/** The default while Postgres is away, so that the page which says so can still be drawn. */
export const readBrand = cache(async (): Promise<Brand> => {
  const { name, logo } = await readPreferences(db(), "portal").catch(() => portal.parse({}));
  return { name, logo };
});

/** For a layout: its pages are titled as in its table, unless they name themselves. */
export async function titleIn(sections: Section[], base: string, suffix: string): Promise<Metadata> {
  const page = pageAt(sections, base, (await headers()).get(PATH_HEADER) ?? "");
  return { title: { absolute: page ? `${page.label} · ${suffix}` : suffix, template: `%s · ${suffix}` } };
}
