export { BatchesPage as default } from "@/components/batches/batches-page";
