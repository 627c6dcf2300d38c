export { CasesTable as default } from "@/components/cases/cases-page";
