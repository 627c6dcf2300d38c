export { OneCall as default } from "@/app/call-page";
