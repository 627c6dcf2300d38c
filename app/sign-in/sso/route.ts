import { redirect } from "next/navigation";
import type { NextRequest } from "next/server";
import { ownPage } from "@/components/access/own-page";
import { signIn } from "@/lib/api/auth";

export async function GET({ nextUrl }: NextRequest): Promise<never> {
  const redirectTo = ownPage(nextUrl.searchParams.get("next") ?? "");
  redirect(await signIn("oidc", { redirectTo, redirect: false }).catch(() => "/sign-in?error=Configuration"));
}
