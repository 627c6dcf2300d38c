import type { Metadata } from "next";
import type { ReactNode } from "react";
import { startVisit } from "@/app/actions";
import { type QueryProps, queryValue } from "@/app/query";
import { AccessForm } from "@/components/access/access-form";
import { DeadEnd } from "@/components/access/parts";
import { Doorway } from "@/components/shell/doorway";
import { currentPrincipal } from "@/lib/api/auth";
import { isPortalLinkLive } from "@/lib/api/people/visits";

export const metadata: Metadata = { title: "Open the portal" };

/** The link is used up by this page's form, so a preview that only fetches the page does not spend it. */
export default async function Visit(props: QueryProps): Promise<ReactNode> {
  const token = await queryValue(props, "token");
  if (!(await isPortalLinkLive(token))) {
    return (
      <DeadEnd title="This link does not work">It was used or has expired. Go back and open it anew.</DeadEnd>
    );
  }
  const user = (await currentPrincipal())?.user;
  return (
    <Doorway
      title="Open the portal"
      description={user ? `This signs ${user.email} out in this browser.` : "One moment…"}
    >
      <AccessForm
        action={startVisit}
        hidden={{ token }}
        submitLabel="Continue"
        fields={[]}
        automatic={!user}
      />
    </Doorway>
  );
}
