export { KeysTable as default } from "@/components/keys/keys-table";
