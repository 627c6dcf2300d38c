export { CapsSettings as default } from "@/components/support/caps-settings";
