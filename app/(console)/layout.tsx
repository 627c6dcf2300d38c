import type { Metadata } from "next";
import type { ReactNode } from "react";
import { titleIn } from "@/app/naming";
import { SignedIn } from "@/app/signed-in";
import { CONSOLE } from "@/components/shell/pages";

export const dynamic = "force-dynamic";

export const generateMetadata = (): Promise<Metadata> => titleIn(CONSOLE, "", "Sluice");

export default function ConsoleLayout({ children }: { children: ReactNode }): ReactNode {
  return <SignedIn>{children}</SignedIn>;
}
