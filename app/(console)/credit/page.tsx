export { CreditPage as default } from "@/components/reports/credit-page";
