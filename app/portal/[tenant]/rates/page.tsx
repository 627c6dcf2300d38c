export { PortalRates as default } from "@/components/rates/portal-rates";
