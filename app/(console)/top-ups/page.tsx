export { AllTopUpsPage as default } from "@/components/top-ups/all-top-ups-page";
