export { UsageExportPage as default } from "@/components/reports/usage-export-page";
