export { TopUpsPage as default } from "@/components/top-ups/top-ups-page";
