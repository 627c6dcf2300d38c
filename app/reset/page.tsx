import type { Metadata } from "next";
import type { ReactNode } from "react";
import { resetPassword } from "@/app/actions";
import { type QueryProps, queryValue } from "@/app/query";
import { AccessForm } from "@/components/access/access-form";
import { DeadEnd, NEW_PASSWORD_FIELD } from "@/components/access/parts";
import { Doorway } from "@/components/shell/doorway";
import { findReset } from "@/lib/api/people/resets";

export const metadata: Metadata = { title: "Choose a password" };

export default async function Reset(props: QueryProps): Promise<ReactNode> {
  const token = await queryValue(props, "token");
  const email = (await findReset(token))?.user.email;
  if (!email) {
    return (
      <DeadEnd title="This link does not work">
        It was used or replaced, or has expired. Ask for a new one.
      </DeadEnd>
    );
  }
  return (
    <Doorway title="Choose a password" description={`For ${email}. This signs you out everywhere else.`}>
      <AccessForm
        action={resetPassword}
        hidden={{ token, email }}
        submitLabel="Set password"
        fields={[NEW_PASSWORD_FIELD]}
      />
    </Doorway>
  );
}
