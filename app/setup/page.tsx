import type { Metadata } from "next";
import type { ReactNode } from "react";
import { createFirstAdmin } from "@/app/actions";
import { type QueryProps, queryValue } from "@/app/query";
import { AccessForm } from "@/components/access/access-form";
import { DeadEnd, EMAIL_FIELD, NAME_FIELD, NEW_PASSWORD_FIELD } from "@/components/access/parts";
import { Doorway } from "@/components/shell/doorway";
import { isSetupTokenValid } from "@/lib/api/setup";

export const metadata: Metadata = { title: "Set up" };

export default async function Setup(props: QueryProps): Promise<ReactNode> {
  const token = await queryValue(props, "token");
  if (!(await isSetupTokenValid(token))) {
    return (
      <DeadEnd title="This setup link does not work">
        It was used, replaced or cut short. If an admin exists, sign in. Until then, Sluice prints a new link
        each time that it starts.
      </DeadEnd>
    );
  }
  return (
    <Doorway
      title="Create the first admin"
      description="This link works once. You are signed in right after."
    >
      <AccessForm
        action={createFirstAdmin}
        hidden={{ token }}
        submitLabel="Create admin"
        fields={[NAME_FIELD, EMAIL_FIELD, NEW_PASSWORD_FIELD]}
      />
    </Doorway>
  );
}
