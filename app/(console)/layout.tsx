import type { ReactNode } from "react";
import { SignedIn } from "@/app/signed-in";

export const dynamic = "force-dynamic";

export default function ConsoleLayout({ children }: { children: ReactNode }): ReactNode {
  return <SignedIn>{children}</SignedIn>;
}
