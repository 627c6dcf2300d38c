import type { Metadata } from "next";

export { LimitsPage as default } from "@/components/quotas/limits-page";

export const metadata: Metadata = { title: "Limits" };
