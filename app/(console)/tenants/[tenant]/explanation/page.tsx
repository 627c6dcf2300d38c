export { PeriodPage as default } from "@/components/explain/period-page";
