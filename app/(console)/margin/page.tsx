export { MarginPage as default } from "@/components/reports/margin-page";
