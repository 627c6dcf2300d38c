export { RefundSettings as default } from "@/components/cases/refund-settings";
