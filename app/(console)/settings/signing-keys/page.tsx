export { SigningKeysPage as default } from "@/components/keys/signing-keys-page";
