import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { publicUrl } from "@/lib/core/public-url";
import { settings } from "@/lib/core/settings";

/** It starts at the public address, where the identity provider will send the browser back. */
export function SsoButton({ next }: { next: string }): ReactNode {
  const { SLUICE_OIDC_ISSUER, SLUICE_OIDC_NAME } = settings();
  if (!SLUICE_OIDC_ISSUER) return null;
  return (
    <>
      <Button asChild className="h-9">
        <a href={publicUrl(`/sign-in/sso?${new URLSearchParams({ next })}`)}>
          Continue with {SLUICE_OIDC_NAME}
        </a>
      </Button>
      <p className="flex items-center gap-3 text-xs text-faint before:flex-1 before:border-t after:flex-1 after:border-t">
        or
      </p>
    </>
  );
}
