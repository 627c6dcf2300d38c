export { BillsPage as default } from "@/components/bills/bills-page";
