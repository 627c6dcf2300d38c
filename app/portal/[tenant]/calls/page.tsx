export { CallLog as default } from "@/components/calls/call-log";
