// What proxy.ts tells layouts and pages about their request.
export const NONCE_HEADER = "x-sluice-nonce";
export const PATH_HEADER = "x-sluice-path";
