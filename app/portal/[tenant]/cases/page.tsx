export { CasesPage as default } from "@/components/cases/cases-page";
