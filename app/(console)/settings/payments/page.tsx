export { PaymentSettings as default } from "@/components/top-ups/payment-settings";
