export { SystemPage as default } from "@/components/system/system-page";
