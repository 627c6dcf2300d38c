import type { Metadata } from "next";
import type { ReactNode } from "react";
import { HOME } from "@/components/access/own-page";
import { OtherWay } from "@/components/access/parts";
import { ToSignIn } from "@/components/access/to-sign-in";
import { AccountForms } from "@/components/people/account-forms";
import { Doorway } from "@/components/shell/doorway";
import { currentPrincipal } from "@/lib/api/auth";
import { hasPassword } from "@/lib/api/people/account";

export const metadata: Metadata = { title: "Your account" };
export const dynamic = "force-dynamic";

/** Outside both frames, since a person may belong to the console and to several portals. */
export default async function Account(): Promise<ReactNode> {
  const principal = await currentPrincipal();
  if (!principal) return <ToSignIn />;
  const { user } = principal;
  return (
    <Doorway
      title="Your account"
      description={user?.email ?? "You came in by a link, and have no account here."}
    >
      {user && <AccountForms name={user.name} hasPassword={await hasPassword(user.id)} />}
      <OtherWay href={HOME}>Back to the dashboard</OtherWay>
    </Doorway>
  );
}
