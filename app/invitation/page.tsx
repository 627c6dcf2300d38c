import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { joinAsNewcomer, joinAsSignedIn } from "@/app/actions";
import { type QueryProps, queryValue } from "@/app/query";
import { SsoButton } from "@/app/sso-button";
import { AccessForm } from "@/components/access/access-form";
import { HOME } from "@/components/access/own-page";
import { DeadEnd, NAME_FIELD, NEW_PASSWORD_FIELD, OtherWay } from "@/components/access/parts";
import { Doorway } from "@/components/shell/doorway";
import { Button } from "@/components/ui/button";
import { Link } from "@/components/ui/link";
import { currentPrincipal } from "@/lib/api/auth";
import { readOffer } from "@/lib/api/people/joining";

export const metadata: Metadata = { title: "Invitation" };

export default async function Invitation(props: QueryProps): Promise<ReactNode> {
  const token = await queryValue(props, "token");
  const offer = await readOffer(token, (await currentPrincipal())?.user?.id);
  if (!offer) {
    // A first single sign-on accepts the invitation on its way back here.
    if (await queryValue(props, "back")) redirect(HOME);
    return (
      <DeadEnd title="This invitation does not work">
        It was used, replaced or revoked, or has expired. Ask for a new one.
      </DeadEnd>
    );
  }
  const { email, place, role, step } = offer;
  const next = `/invitation?${new URLSearchParams({ token, back: "1" })}`;
  const signIn = `/sign-in?${new URLSearchParams({ next })}`;
  return (
    <Doorway title={`Join ${place}`} description={`${email} is invited with the role ${role}.`}>
      {step === "accept" && (
        <AccessForm action={joinAsSignedIn} hidden={{ token }} submitLabel="Accept invitation" fields={[]} />
      )}
      {step === "sign-in" && (
        <Button asChild variant="primary" className="h-9">
          <Link href={signIn}>Sign in to accept</Link>
        </Button>
      )}
      {step === "register" && (
        <>
          <SsoButton next={next} />
          <AccessForm
            action={joinAsNewcomer}
            hidden={{ token, email }}
            submitLabel="Create account"
            fields={[NAME_FIELD, NEW_PASSWORD_FIELD]}
          />
          {!offer.confirms && <OtherWay href={signIn}>I already have an account</OtherWay>}
        </>
      )}
    </Doorway>
  );
}
