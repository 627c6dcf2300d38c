export { ChoicesPage as default } from "@/components/alerts/choices-page";
