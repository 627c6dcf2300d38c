import { unescape } from "node:querystring";
import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { readIfPermitted } from "@/app/signed-in";
import { ModelPage } from "@/components/models/model-page";
import { listDifferences } from "@/lib/catalog/catalogue/differences";
import { modelId } from "@/lib/contracts/fields";
import { reportsDb } from "@/lib/stores/postgres";

interface Props {
  params: Promise<{ model: string }>;
}

/** Next leaves the segment encoded, and a model's id may hold a slash. */
async function idIn({ params }: Props): Promise<string> {
  return modelId.safeParse(unescape((await params).model)).data ?? notFound();
}

export async function generateMetadata(props: Props): Promise<Metadata> {
  return { title: await idIn(props) };
}

export default async function Model(props: Props): Promise<ReactNode> {
  const differences = await readIfPermitted("catalog:read", () => listDifferences(reportsDb()));
  return <ModelPage id={await idIn(props)} differences={differences} />;
}
