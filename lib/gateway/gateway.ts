import { Admission } from "@/lib/admission/admission";
import { writeReport } from "@/lib/admission/capacity";
import { lookUpCalibrations } from "@/lib/admission/documents";
import type { Calibration } from "@/lib/contracts/documents";
import { log } from "@/lib/core/log";
import { Refusal } from "@/lib/core/refusals";
import { Roster } from "@/lib/core/roster";
import { settings } from "@/lib/core/settings";
import { waitFor } from "@/lib/core/waiting";
import { destinationOf } from "@/lib/protocols/protocols";
import { withoutSignatures } from "@/lib/protocols/translation/call-ids";
import { TRANSLATED_ENDPOINTS } from "@/lib/protocols/translation/translate";
import type { CallRequest, Endpoint } from "@/lib/protocols/types";
import { connectRedis } from "@/lib/stores/redis";
import type { SettledCall } from "@/lib/usage/settled-call";
import type { Entrance } from "./admit";
import { headersFor, sendJson, sendRefusal } from "./answers";
import { Call, type Order } from "./call";
import { Callers } from "./callers";
import type { Exit } from "./dispatch";
import { Health } from "./health";
import { inTurn, PACED_BODY_BYTES, readBody, releaseBody } from "./intake";
import { labelsOf, laneOf } from "./labels";
import { describeModels, MODELS_PATH, modelsOf } from "./models";
import { Ownership } from "./objects/ownership";
import { serveObjectRoute } from "./objects/visit";
import { RefusalCounter } from "./refusal-counter";
import { unavailable } from "./refusals";
import { kindsOf } from "./scopes";
import { serveOrder } from "./serve-order";
import { Teacher } from "./teacher";
import { Translations } from "./translations";
import { ClientLeft, type Client } from "./transport";
import { Upstreams } from "./upstreams";
import { WaitingLines } from "./waiting";

const REFUSAL_COUNT_INTERVAL_MS = 500;
const NEWS_INTERVAL_MS = 1000;
const LAST_SETTLEMENTS_MS = 2000;

/** Serves calls from start to end. A mount hands it each request as a Client. */
export class Gateway implements Entrance, Exit {
  private readonly redis = connectRedis();
  readonly admission = new Admission(this.redis, {
    leaseMs: settings().SLUICE_LEASE_MS,
    journalCap: settings().SLUICE_JOURNAL_CAP,
  });
  readonly callers = new Callers(this.redis);
  readonly ownership = new Ownership(this.redis, this.callers);
  readonly lines = new WaitingLines();
  readonly refusals = new RefusalCounter(this.admission.gatewayId);
  readonly health = new Health();
  readonly teacher = new Teacher(this.admission);
  calibrations = new Map<string, Calibration>();
  stopping = false;
  readonly upstreams = new Upstreams();
  private readonly running = new Roster<Call>();
  private readonly counting = setInterval(() => this.journalRefusals(), REFUSAL_COUNT_INTERVAL_MS);
  private readonly news = setInterval(() => void this.swapNews(), NEWS_INTERVAL_MS);

  ready(): boolean {
    return !this.stopping && this.admission.ready;
  }

  /** Never rejects. */
  async serve(client: Client): Promise<void> {
    const { protocol, endpoint } = destinationOf(client);
    const call = new Call(client, protocol);
    const seat = this.running.add(call);
    try {
      if (this.stopping) throw unavailable("stopping");
      if (endpoint) await this.serveCall(call, endpoint);
      else if (client.method === "GET" && MODELS_PATH.test(client.path)) await this.serveModels(call);
      else await serveObjectRoute(this, call);
    } catch (error) {
      this.refuse(call, error);
    } finally {
      releaseBody(call);
      this.running.remove(seat);
    }
  }

  private async serveCall(call: Call, endpoint: Endpoint): Promise<void> {
    const identified = this.callers.identify(call);
    const keyHash = typeof identified === "string" ? identified : await identified;
    call.caller = this.callers.cached(keyHash, call.startMs) ?? (await this.callers.current(keyHash));

    const body = await readBody(call);
    const translatable = TRANSLATED_ENDPOINTS.has(endpoint.name);
    const read = (): CallRequest => endpoint.read(translatable ? withoutSignatures(body) : body, call.client);
    const request = body.length < PACED_BODY_BYTES ? read() : await inTurn(call, read);
    const labels = labelsOf(call, request.endUser);
    const kinds = kindsOf(endpoint.name, request);
    const order: Order = { endpoint: endpoint.name, kinds, request, labels, lane: laneOf(call.client) };
    call.order = order;
    if (request.objects.length > 0) order.providers = await this.ownership.forCall(call, request);
    else if (translatable) order.translations = new Translations(endpoint.name, body, call.client);
    await serveOrder(this, call, order);
  }

  private async serveModels(call: Call): Promise<void> {
    const caller = await this.callers.current(await this.callers.identify(call));
    const models = modelsOf(call, caller);
    sendJson(call, headersFor(call), 200, describeModels(call.client.path, models, call.protocol.dialect));
  }

  private refuse(call: Call, error: unknown): void {
    if (error instanceof ClientLeft) return;
    if (!(error instanceof Refusal))
      log.error({ callId: call.id, error }, "A call failed inside the gateway");
    const refusal =
      error instanceof Refusal
        ? error
        : new Refusal("internal_error", "The gateway failed. The cause is in its log.");
    // Counts wait in memory while Redis is away, so the refusals that its absence causes are left out.
    this.refusals.note(call, refusal, this.admission.ready);
    try {
      sendRefusal(call, refusal);
    } catch {
      call.client.hangUp();
    }
  }

  /** Both ways it is only advice, so a failure loses nothing. */
  private async swapNews(): Promise<void> {
    const report = { waiting: this.lines.report(), ailing: this.health.report() };
    await writeReport(this.redis, this.admission.gatewayId, report).catch(() => {});
    this.calibrations = (await lookUpCalibrations(this.redis).catch(() => null)) ?? this.calibrations;
  }

  private journalRefusals(): void {
    const tallies = this.refusals.takeChanged();
    if (tallies.length > 0) this.admission.countRefusals(tallies);
  }

  /**
   * Refuses new calls and lets running ones finish for `drainMs`, then cuts and settles the rest.
   * Returns the settlements that Redis never took, for the caller to book.
   */
  async stop(drainMs: number): Promise<SettledCall[]> {
    this.stopping = true;
    const idle = (): boolean => this.running.size === 0;
    await waitFor(idle, drainMs);
    for (const call of this.running.list()) call.interrupt?.();
    await waitFor(idle, LAST_SETTLEMENTS_MS);
    clearInterval(this.counting);
    clearInterval(this.news);
    this.journalRefusals();
    const neverJournaled = await this.admission.stop(LAST_SETTLEMENTS_MS);
    this.redis.disconnect();
    await this.upstreams.close();
    return neverJournaled;
  }
}
