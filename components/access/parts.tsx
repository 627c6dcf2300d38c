import type { ReactNode } from "react";
import { Doorway } from "@/components/shell/doorway";
import { Button } from "@/components/ui/button";
import { Link } from "@/components/ui/link";
import { MIN_PASSWORD_LENGTH } from "@/lib/contracts/setup";

export const NAME_FIELD = { name: "name", label: "Name", autoComplete: "name" };
export const EMAIL_FIELD = { name: "email", label: "Email", type: "email", autoComplete: "username" };
export const NEW_PASSWORD_FIELD = {
  name: "password",
  label: "Password",
  type: "password",
  autoComplete: "new-password",
  minLength: MIN_PASSWORD_LENGTH,
  hint: `At least ${MIN_PASSWORD_LENGTH} characters.`,
};

/** A doorway that leads nowhere but to sign-in. */
export function DeadEnd({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <Doorway title={title} description={children}>
      <Button asChild>
        <Link href="/sign-in">Go to sign-in</Link>
      </Button>
    </Doorway>
  );
}

export function OtherWay({ href, children }: { href: string; children: string }): ReactNode {
  return (
    <Link href={href} className="self-center rounded-sm text-muted hover:text-ink hover:underline">
      {children}
    </Link>
  );
}
