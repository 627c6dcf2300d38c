export { ObservedPage as default } from "@/components/quotas/observed-page";
