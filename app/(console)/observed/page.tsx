import type { Metadata } from "next";

export { ObservedPage as default } from "@/components/quotas/observed-page";

export const metadata: Metadata = { title: "Observed tenants" };
