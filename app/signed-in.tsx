import { cache, type ReactNode } from "react";
import { leave } from "@/app/actions";
import { PrincipalProvider } from "@/components/access/principal";
import { ToSignIn } from "@/components/access/to-sign-in";
import { QueryProvider } from "@/components/data/query-provider";
import { UnitProvider } from "@/components/format/use-money";
import { Frame } from "@/components/shell/frame";
import { currentPrincipal } from "@/lib/api/auth";
import { readPreferences } from "@/lib/catalog/preferences";
import { can, type Permission } from "@/lib/contracts/permissions";
import { db } from "@/lib/stores/postgres";

const principalOfPage = cache(currentPrincipal);

/** Pages get their data from the API. This reads the little that must be in place at the first paint. */
export async function readIfPermitted<Data>(
  permission: Permission,
  read: () => Promise<Data>,
): Promise<Data | undefined> {
  const principal = await principalOfPage();
  // After a failure the page asks the API, which says what is wrong.
  return principal && can(principal, permission) ? read().catch(() => undefined) : undefined;
}

export async function SignedIn({ children }: { children: ReactNode }): Promise<ReactNode> {
  const principal = await principalOfPage();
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
