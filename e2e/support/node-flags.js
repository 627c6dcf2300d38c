/** Optimising Prisma's WebAssembly and growing the young generation cost a second of CPU, which a test never earns back. */
export const SHORT_LIVED = ["--liftoff-only", "--min-semi-space-size=16"];
