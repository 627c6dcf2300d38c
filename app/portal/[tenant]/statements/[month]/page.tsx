export { StatementPage as default } from "@/components/statements/statement-page";
