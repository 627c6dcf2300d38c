import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { hashSecret } from "@/lib/core/ids";
import { log } from "@/lib/core/log";
import { settings } from "@/lib/core/settings";
import type { Peer } from "../processes/messages";

export const METRICS_PATH = "/metrics";
/** How one child asks another for its part of a scrape. */
export const PART_PATH = `${METRICS_PATH}?part`;

type MetricsHandler = (request: IncomingMessage, response: ServerResponse) => void;

function send(response: ServerResponse, status: number, text: string, type = "text/plain"): void {
  if (status === 401) response.setHeader("www-authenticate", "Bearer");
  response.writeHead(status, { "content-type": type, "cache-control": "no-store" }).end(text);
}

function bears({ headers }: IncomingMessage, token: string): boolean {
  const given = /^Bearer +(.+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  return timingSafeEqual(Buffer.from(hashSecret(given)), Buffer.from(hashSecret(token)));
}

/** `peers` lists all the children of a start that has several, this one included. */
export async function metricsHandler(roles: string[], peers?: () => Peer[]): Promise<MetricsHandler> {
  const token = settings().SLUICE_METRICS_TOKEN;
  if (!token) return (_, response) => send(response, 404, "Metrics are off. Set SLUICE_METRICS_TOKEN.\n");
  const { Scraper, CONTENT_TYPE } = await import("./scraper");
  const scraper = new Scraper(roles, token);

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!bears(request, token!))
      return send(response, 401, "Send Authorization: Bearer SLUICE_METRICS_TOKEN.\n");
    if (peers && request.url === PART_PATH)
      return send(response, 200, JSON.stringify(await scraper.ownPart()), "application/json");
    send(response, 200, await scraper.scrape(peers?.()), CONTENT_TYPE);
  }
  return (request, response) =>
    void serve(request, response).catch((error: unknown) => {
      log.error({ error }, "A scrape failed");
      response.destroy();
    });
}
