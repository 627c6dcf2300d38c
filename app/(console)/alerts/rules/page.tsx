export { RulesPage as default } from "@/components/alerts/rules-page";
