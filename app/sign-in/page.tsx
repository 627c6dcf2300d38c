import type { Metadata } from "next";
import type { ReactNode } from "react";
import { enter } from "@/app/actions";
import { type QueryProps, queryValue } from "@/app/query";
import { SsoButton } from "@/app/sso-button";
import { AccessForm } from "@/components/access/access-form";
import { EMAIL_FIELD, OtherWay } from "@/components/access/parts";
import { Doorway } from "@/components/shell/doorway";
import { Notice } from "@/components/ui/notice";
import type { SsoRefusal } from "@/lib/api/people/sso";
import { hasAdmin } from "@/lib/api/setup";
import { db } from "@/lib/stores/postgres";

export const metadata: Metadata = { title: "Sign in" };

const REFUSALS = new Map<string, string>(
  Object.entries({
    unverified: "Your identity provider did not confirm your email address.",
    uninvited: "Nobody with your email address has access here. Ask for an invitation.",
    "other-subject": "Your email address belongs to another identity here. Ask an admin.",
  } satisfies Record<SsoRefusal, string>),
);

async function descriptionOf(next: string): Promise<string> {
  if (next) return "You are signed out. Sign in to carry on where you were.";
  // Signing in would say that Postgres is away; this page need not.
  const isSetUp = await hasAdmin(db()).catch(() => true);
  return isSetUp ? "Welcome back." : "Open the setup link that Sluice printed when it started.";
}

export default async function SignIn(props: QueryProps): Promise<ReactNode> {
  const next = await queryValue(props, "next");
  const error = await queryValue(props, "error");
  return (
    <Doorway title="Sign in" description={await descriptionOf(next)}>
      {error && <Notice tone="bad">{REFUSALS.get(error) ?? "Signing in did not work. Try again."}</Notice>}
      <SsoButton next={next} />
      <AccessForm
        action={enter}
        hidden={{ next }}
        submitLabel="Sign in"
        fields={[
          EMAIL_FIELD,
          { name: "password", label: "Password", type: "password", autoComplete: "current-password" },
        ]}
      />
      <OtherWay href="/forgot">Forgot your password?</OtherWay>
    </Doorway>
  );
}
