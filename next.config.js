// Not TypeScript, for which Next would load its compiler into the serving process at every start.

const IS_DEV = process.env.NODE_ENV === "development";

const SECURITY_HEADERS = {
  "cross-origin-opener-policy": "same-origin",
  "permissions-policy": "camera=(), microphone=(), geolocation=()",
  // The setup link carries its token in the query.
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

/** Calls are answered alike under both mounts, and no browser shows their answers. */
const NOT_CALLS = "/:path((?!v1/|v1beta/|upload/).*)";

/** @type {import("next").NextConfig} */
const config = {
  poweredByHeader: false,
  agentRules: false,
  // Compression would hold back the events of a streamed answer.
  compress: false,
  // The optimiser would keep its cache in the package, which may be read-only.
  images: { unoptimized: true, maximumDiskCacheSize: 0 },
  // `npm test` runs tsc, so that a first start need not wait for it.
  typescript: { ignoreBuildErrors: true },
  outputFileTracingRoot: import.meta.dirname,
  // Tracing packages serves only standalone output, and takes a third of the build.
  outputFileTracingExcludes: { "*": ["node_modules/**"] },
  experimental: {
    // Loading every page at the start would cost seconds of CPU, and memory, on the thread that serves calls.
    preloadEntriesOnStart: false,
    // Only `next dev` reads them.
    turbopackSourceMaps: IS_DEV,
    turbopackInputSourceMaps: IS_DEV,
    // Writing the cache takes a fifth of a build. Only a checkout that has been built before is likely to be again.
    turbopackFileSystemCacheForBuild: process.env.SLUICE_REBUILDING === "1",
  },
  allowedDevOrigins: ["127.0.0.1"],
  serverExternalPackages: [
    "@prisma/adapter-pg",
    "@pydantic/genai-prices",
    "gpt-tokenizer",
    "ioredis",
    "pdfkit",
    "undici",
  ],
  headers: async () => [
    { source: NOT_CALLS, headers: Object.entries(SECURITY_HEADERS).map(([key, value]) => ({ key, value })) },
    // Pages get their policy, with its nonce, from proxy.ts.
    {
      source: "/api/v1/:path*",
      headers: [{ key: "content-security-policy", value: "default-src 'none'; frame-ancestors 'none'" }],
    },
    {
      source: "/:path*",
      has: [{ type: "header", key: "x-forwarded-proto", value: "https.*" }],
      headers: [{ key: "strict-transport-security", value: "max-age=31536000" }],
    },
  ],
  turbopack: {
    rules: {
      "*.lua": { type: "text" },
      // Or each page would load and build every schema of the API, only to learn its paths.
      "**/lib/client/endpoints.ts": { loaders: ["./bin/inline-loader.js"] },
    },
  },
};

export default config;
