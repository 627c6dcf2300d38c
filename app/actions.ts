"use server";

import { CredentialsSignin } from "next-auth";
import { redirect } from "next/navigation";
import { after } from "next/server";
import type { Rejection } from "@/components/access/access-form";
import { HOME, ownPage } from "@/components/access/own-page";
import { admit, currentPrincipal, signIn, signOut } from "@/lib/api/auth";
import { acceptInvitation, register } from "@/lib/api/people/joining";
import { completeReset, mailResetLink } from "@/lib/api/people/resets";
import { openVisit } from "@/lib/api/people/visits";
import { completeSetup } from "@/lib/api/setup";
import { isSluiceError } from "@/lib/core/errors";
import { log } from "@/lib/core/log";

function entry(form: FormData, name: string): string {
  return String(form.get(name) ?? "");
}

/** What a person can mend goes back to the form. */
async function orRejection(kept: Rejection["kept"], work: () => Promise<Rejection>): Promise<Rejection> {
  try {
    return await work();
  } catch (error) {
    if (!isSluiceError(error)) throw error;
    return { message: error.message, field: error.field, kept };
  }
}

export async function enter(_previous: Rejection | null, form: FormData): Promise<Rejection> {
  const email = entry(form, "email");
  try {
    await signIn("credentials", { email, password: entry(form, "password"), redirect: false });
  } catch (error) {
    if (!(error instanceof CredentialsSignin)) throw error;
    const throttled = error.code === "too_many_attempts";
    const message = throttled
      ? "Too many attempts. Wait a while, then try again."
      : "Wrong email or password.";
    return { message, kept: { email } };
  }
  redirect(ownPage(entry(form, "next")));
}

export async function createFirstAdmin(previous: Rejection | null, form: FormData): Promise<Rejection> {
  const kept = { name: entry(form, "name"), email: entry(form, "email") };
  return orRejection(kept, async () => {
    await completeSetup({ ...kept, token: entry(form, "token"), password: entry(form, "password") });
    return enter(previous, form);
  });
}

export async function joinAsNewcomer(_previous: Rejection | null, form: FormData): Promise<Rejection> {
  const name = entry(form, "name");
  return orRejection({ name }, async () => {
    const joined = await register(entry(form, "token"), { name, password: entry(form, "password") });
    await admit(joined);
    redirect(joined.path);
  });
}

export async function joinAsSignedIn(_previous: Rejection | null, form: FormData): Promise<Rejection> {
  return orRejection({}, async () =>
    redirect(await acceptInvitation(entry(form, "token"), (await currentPrincipal())?.user?.id)),
  );
}

export async function askForReset(_previous: Rejection | null, form: FormData): Promise<Rejection> {
  after(() =>
    mailResetLink(entry(form, "email")).catch((error) => log.warn({ error }, "A reset link was not sent")),
  );
  redirect("/forgot?asked=1");
}

export async function resetPassword(_previous: Rejection | null, form: FormData): Promise<Rejection> {
  return orRejection({}, async () => {
    await admit(await completeReset(entry(form, "token"), entry(form, "password")));
    redirect(HOME);
  });
}

export async function startVisit(_previous: Rejection | null, form: FormData): Promise<Rejection> {
  const visit = await openVisit(entry(form, "token"));
  if (!visit) return { message: "This link was used or has expired. Go back and open it anew.", kept: {} };
  await admit(visit);
  redirect(visit.path);
}

export async function leave(): Promise<void> {
  await signOut({ redirect: false });
  redirect("/sign-in");
}
