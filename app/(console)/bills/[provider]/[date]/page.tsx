import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { DayPage } from "@/components/bills/day-page";
import { billRoutes } from "@/lib/contracts/bills";

export default async function BillDay({ params }: { params: Promise<object> }): Promise<ReactNode> {
  return <DayPage {...(billRoutes.getBill.params.safeParse(await params).data ?? notFound())} />;
}
