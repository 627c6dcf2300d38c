import type { Metadata } from "next";

export { QuickStart as default } from "@/components/keys/quick-start";

export const metadata: Metadata = { title: "Quick start" };
