export { TokensPage as default } from "@/components/tokens/tokens-page";
