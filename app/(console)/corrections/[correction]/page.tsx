import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { CorrectionPage } from "@/components/corrections/correction-page";
import { correctionParams } from "@/lib/contracts/corrections";

export default async function Correction({ params }: { params: Promise<object> }): Promise<ReactNode> {
  return <CorrectionPage id={(correctionParams.safeParse(await params).data ?? notFound()).correction} />;
}
