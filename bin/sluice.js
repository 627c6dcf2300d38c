#!/usr/bin/env node
import { prepareCheckout } from "./checkout.js";
import { main } from "./commands.js";

await main(async () => {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    throw new Error(`Sluice needs Node 20.19 or later, and this is ${process.versions.node}.`);
  }
  await prepareCheckout({ dashboard: ["start", "demo"].includes(process.argv[2] ?? "") });
  await import(new URL("../dist/runtime/cli.js", import.meta.url).href);
});
