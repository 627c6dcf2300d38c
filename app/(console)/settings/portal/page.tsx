export { PortalSettings as default } from "@/components/settings/portal-settings";
