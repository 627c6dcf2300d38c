import { batchDoors } from "@/lib/batches/doors/doors";
import { bookCalls } from "@/lib/booking/book";
import { settings } from "@/lib/core/settings";
import { singleton } from "@/lib/core/singleton";
import { Gateway } from "@/lib/gateway/gateway";
import { waitFor } from "@/lib/core/waiting";
import { showPresence } from "./presence";

const FIRST_CALL_PATIENCE_MS = 3000;

/** Outlives a hot reload of this module, so that the gateway with the old code can be stopped. */
const hosted = singleton("hostedGateway", (): { gateway?: Gateway } => ({}));
let starting: Promise<Gateway> | undefined;

/** Drains a gateway, and books what Redis was not there to take. */
export async function stopGateway(gateway: Gateway | undefined): Promise<void> {
  if (gateway) await bookCalls(await gateway.stop(settings().SLUICE_DRAIN_MS));
}

export function stopHostedGateway(): Promise<void> {
  return stopGateway(hosted().gateway);
}

async function start(): Promise<Gateway> {
  void stopHostedGateway();
  const gateway = new Gateway(batchDoors);
  hosted().gateway = gateway;
  // Under `sluice dev` the process is listed already.
  if (process.env.NODE_ENV === "production") await showPresence(["gateway"]);
  await waitFor(() => gateway.ready(), FIRST_CALL_PATIENCE_MS);
  return gateway;
}

/** The gateway behind app/v1, made on first use. */
export function hostedGateway(): Promise<Gateway> {
  return (starting ??= start());
}
