export { AccountingSettings as default } from "@/components/settings/accounting-settings";
