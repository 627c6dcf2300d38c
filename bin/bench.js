import { prepareCheckout } from "./checkout.js";
import { bundle, main } from "./commands.js";

await main(async () => {
  await prepareCheckout({ dashboard: true });
  await bundle(
    [
      "bench/run.ts",
      "bench/bare-relay.ts",
      "bench/loopback-only.ts",
      "bench/heap-probe.ts",
      "bench/profile/probe.ts",
      "bench/pages/visitors.ts",
    ],
    "dist/bench",
  );
  await import(new URL("../dist/bench/run.js", import.meta.url).href);
});
