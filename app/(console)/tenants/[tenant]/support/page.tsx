export { TenantSupport as default } from "@/components/support/support-panel";
