import type { ReactNode } from "react";
import { leave } from "@/app/actions";
import { PrincipalProvider } from "@/components/access/principal";
import { ToSignIn } from "@/components/access/to-sign-in";
import { QueryProvider } from "@/components/data/query-provider";
import { Frame } from "@/components/shell/frame";
import { currentPrincipal } from "@/lib/api/auth";

// The pages inside hold no data of their own. It all comes from the API, which checks each request.
export async function SignedIn({ children }: { children: ReactNode }): Promise<ReactNode> {
  const principal = await currentPrincipal();
  if (!principal) return <ToSignIn />;
  return (
    <QueryProvider>
      <PrincipalProvider principal={principal}>
        <Frame signOut={leave}>{children}</Frame>
      </PrincipalProvider>
    </QueryProvider>
  );
}
