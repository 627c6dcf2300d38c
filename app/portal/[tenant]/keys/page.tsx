export { PortalKeys as default } from "@/components/keys/portal-keys";
