export { LimitsPage as default } from "@/components/quotas/limits-page";
