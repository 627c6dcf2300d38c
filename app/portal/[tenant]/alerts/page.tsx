export { InboxPage as default } from "@/components/alerts/inbox-page";
