import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { leave } from "@/app/actions";
import { Doorway } from "@/components/shell/doorway";
import { CONSOLE } from "@/components/shell/pages";
import { Button } from "@/components/ui/button";
import { currentPrincipal } from "@/lib/api/auth";

export default async function Home(): Promise<ReactNode> {
  const principal = await currentPrincipal();
  if (!principal) redirect("/sign-in");
  if (principal.role) redirect(CONSOLE[0]!.pages[0]!.path);
  if (principal.memberships[0]) redirect(`/portal/${principal.memberships[0].tenant}`);
  return (
    <Doorway title="You have no role here" description="Ask an admin, or your tenant's owner, to invite you.">
      <form action={leave} className="grid">
        <Button type="submit">Sign out</Button>
      </form>
    </Doorway>
  );
}
