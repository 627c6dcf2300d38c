export { SupportPage as default } from "@/components/support/support-page";
