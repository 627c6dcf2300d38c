import { prepareCheckout } from "../../bin/checkout.js";
import { startCluster } from "./cluster";

/** For vitest and Playwright alike: builds what is stale and starts the Postgres that all tests share. */
export default async function setUp() {
  // Each of Vitest's projects comes here.
  if (process.env.SLUICE_TEST_CLUSTER) return;
  await prepareCheckout({ dashboard: true });
  const cluster = await startCluster();
  process.env.SLUICE_TEST_CLUSTER = cluster.url;
  return cluster.stop;
}
