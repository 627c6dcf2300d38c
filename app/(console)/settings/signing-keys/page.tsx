import type { Metadata } from "next";

export { SigningKeysPage as default } from "@/components/keys/signing-keys-page";

export const metadata: Metadata = { title: "Signing keys" };
