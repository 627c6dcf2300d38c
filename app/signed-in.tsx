import type { ReactNode } from "react";
import { leave } from "@/app/actions";
import { PrincipalProvider } from "@/components/access/principal";
import { ToSignIn } from "@/components/access/to-sign-in";
import { QueryProvider } from "@/components/data/query-provider";
import { UnitProvider } from "@/components/format/use-money";
import { Frame } from "@/components/shell/frame";
import { currentPrincipal } from "@/lib/api/auth";
import { readPreferences } from "@/lib/catalog/preferences";
import { db } from "@/lib/stores/postgres";

// The pages inside hold no data of their own. It all comes from the API, which checks each request.
export async function SignedIn({ children }: { children: ReactNode }): Promise<ReactNode> {
  const principal = await currentPrincipal();
  if (!principal) return <ToSignIn />;
  const { creditUnit } = await readPreferences(db(), "accounting");
  return (
    <QueryProvider>
      <PrincipalProvider principal={principal}>
        <UnitProvider unit={creditUnit}>
          <Frame signOut={leave}>{children}</Frame>
        </UnitProvider>
      </PrincipalProvider>
    </QueryProvider>
  );
}
