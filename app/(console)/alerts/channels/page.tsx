export { ChannelsPage as default } from "@/components/alerts/channels-page";
