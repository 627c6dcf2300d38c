export { Members as default } from "@/components/people/members";
