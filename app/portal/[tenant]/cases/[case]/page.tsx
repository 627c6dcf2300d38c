export { CasePage as default } from "@/components/cases/case-page";
