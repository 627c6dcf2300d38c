export { DebtsPage as default } from "@/components/billing/debts-page";
