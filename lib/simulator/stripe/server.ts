import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { StripeAccount } from "./account";
import { answerOf, operate, type Answer } from "./api";
import { StripeFault, type Stored } from "./objects";
import { checkoutPage, invoicePage } from "./pages";

/** How long after "Pay later" on the checkout page the payment succeeds. */
const DEBIT_MS = 15_000;

/** Answers the official SDK on loopback, for as much of Stripe as Sluice uses. Only this process can steer it. */
export class StripeStandIn {
  readonly secretKey: string;
  readonly webhookSecret = "whsec_of_the_local_stand_in";
  readonly account: StripeAccount;
  /** While it is set, each event is sent there once. */
  webhookUrl: string | undefined;
  /** Runs once a request has taken effect, before its answer. Throwing drops the connection. */
  beforeAnswer: ((request: string) => Promise<void> | void) | undefined;
  private readonly answered = new Map<string, Answer & { request: string }>();
  private readonly server = createServer((request, response) => {
    this.serve(request, response).catch((error: unknown) => {
      if (error instanceof StripeFault) response.writeHead(error.status).end(error.message);
      else response.destroy();
    });
  });

  constructor(mode: "live" | "test" = "test") {
    this.secretKey = `sk_${mode}_standin`;
    this.account = new StripeAccount(mode === "live", (event) => {
      if (this.webhookUrl) this.deliver(event, this.webhookUrl).catch(() => {});
    });
  }

  get url(): string {
    return this.account.url;
  }

  async listen(): Promise<this> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.account.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  async close(): Promise<void> {
    this.server.close().closeAllConnections();
    await once(this.server, "close");
  }

  /** The Stripe-Signature header for `body`. */
  sign(body: string, secret = this.webhookSecret, atMs = Date.now()): string {
    const seconds = Math.floor(atMs / 1000);
    return `t=${seconds},v1=${createHmac("sha256", secret).update(`${seconds}.${body}`).digest("hex")}`;
  }

  /** Returns the status of the answer. */
  async deliver(event: Stored<"event">, url: string): Promise<number> {
    const body = JSON.stringify(event, null, 2);
    const headers = { "content-type": "application/json", "stripe-signature": this.sign(body) };
    const response = await fetch(url, { method: "POST", headers, body });
    await response.text();
    return response.status;
  }

  private answer({ method = "", headers }: IncomingMessage, path: string, form: string): Answer {
    if (headers.authorization !== `Bearer ${this.secretKey}`)
      return answerOf(new StripeFault(401, "Invalid API Key provided."));
    const key = headers["idempotency-key"] as string | undefined;
    const request = `${path}?${form}`;
    const answer = this.answered.get(key ?? "") ?? { request, ...operate(this.account, method, path, form) };
    if (key) this.answered.set(key, answer);
    if (answer.request === request) return answer;
    return answerOf(
      new StripeFault(400, "This key was used for another request.", undefined, "idempotency_error"),
    );
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, search } = new URL(request.url!, this.url);
    const form = request.method === "POST" ? await text(request) : search;
    const [, area, id = ""] = pathname.split("/");
    const show = (html: string): void =>
      void response.writeHead(200, { "content-type": "text/html" }).end(html);
    if (area === "v1") {
      const { status, body } = this.answer(request, pathname.slice("/v1/".length), form);
      await this.beforeAnswer?.(`${request.method} ${pathname}`);
      return void response.writeHead(status, { "content-type": "application/json" }).end(body);
    }
    if (area === "invoices") return show(invoicePage(this.account.get("invoice", id)));
    const session = this.account.get("checkout.session", id);
    const choice = request.method === "POST" && new URLSearchParams(form).get("choice");
    if (choice !== "card" && choice !== "debit") return show(checkoutPage(session, choice === "decline"));
    this.account.pay(id, choice);
    if (choice === "debit") setTimeout(() => this.account.settle(id, true), DEBIT_MS).unref();
    response.writeHead(303, { location: session.params.success_url }).end();
  }
}
