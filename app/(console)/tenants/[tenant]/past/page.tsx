export { PastPage as default } from "@/components/explain/past-page";
