import type { Metadata } from "next";
import type { ReactNode } from "react";
import { askForReset } from "@/app/actions";
import { type QueryProps, queryValue } from "@/app/query";
import { AccessForm } from "@/components/access/access-form";
import { DeadEnd, EMAIL_FIELD, OtherWay } from "@/components/access/parts";
import { Doorway } from "@/components/shell/doorway";
import { hasSmtp } from "@/lib/stores/mail";

export const metadata: Metadata = { title: "Reset your password" };

export default async function Forgot(props: QueryProps): Promise<ReactNode> {
  if (await queryValue(props, "asked")) {
    return (
      <DeadEnd title="Check your mail">
        If that address has a password here, a link is on its way. If none arrives, ask an admin for one.
      </DeadEnd>
    );
  }
  if (!hasSmtp()) {
    return (
      <DeadEnd title="Ask an admin for a link">
        This site sends no mail. An admin can make you a link that sets a new password.
      </DeadEnd>
    );
  }
  return (
    <Doorway title="Reset your password" description="We mail you a link that sets a new one.">
      <AccessForm action={askForReset} hidden={{}} submitLabel="Send link" fields={[EMAIL_FIELD]} />
      <OtherWay href="/sign-in">Back to sign-in</OtherWay>
    </Doorway>
  );
}
