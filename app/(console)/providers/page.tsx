export { ProvidersPage as default } from "@/components/providers/providers-page";
