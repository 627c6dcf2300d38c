export { QuickStart as default } from "@/components/keys/quick-start";
