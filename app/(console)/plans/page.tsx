export { PlansPage as default } from "@/components/plans/plans-page";
