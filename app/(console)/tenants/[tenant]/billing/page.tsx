export { BalancePage as default } from "@/components/billing/balance-page";
