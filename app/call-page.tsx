import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { CallPage } from "@/components/calls/call-page";
import { CALL_ID } from "@/lib/contracts/calls";

export async function OneCall({ params }: { params: Promise<{ call: string }> }): Promise<ReactNode> {
  const id = (await params).call.toLowerCase();
  return CALL_ID.test(id) ? <CallPage id={id} /> : notFound();
}
