import type { Metadata } from "next";

export { PortalKeys as default } from "@/components/keys/portal-keys";

export const metadata: Metadata = { title: "API keys" };
