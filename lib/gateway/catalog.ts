import type {
  CatalogDocument,
  PublishedModel,
  PublishedPlan,
  PublishedProvider,
  SheetVersion,
} from "@/lib/contracts/documents";
import { moneyIn, type Money } from "@/lib/core/amounts";
import { Tariff } from "@/lib/pricing/tariff";

function byId<Row extends { id: string }>(rows: Row[]): Map<string, Row> {
  return new Map(rows.map((row) => [row.id, row]));
}

/** One version of the published providers, models and plans. */
export class Catalog {
  readonly version: number;
  readonly plans: Map<string, PublishedPlan>;
  readonly models: Map<string, PublishedModel>;
  readonly providers: Map<string, PublishedProvider>;
  readonly money: Money;
  private readonly tariffs = new WeakMap<SheetVersion, Map<string, Tariff>>();

  constructor(document: CatalogDocument) {
    this.version = document.version;
    this.plans = byId(document.plans);
    this.models = byId(document.models);
    this.providers = byId(document.providers);
    this.money = moneyIn(document.creditUnit);
  }

  /** Shared by all tenants on one markup. `version` must have a sheet. */
  tariffOf(version: SheetVersion, markupPercent: string): Tariff {
    const byMarkup = this.tariffs.get(version) ?? new Map<string, Tariff>();
    const tariff = byMarkup.get(markupPercent) ?? new Tariff(version.sheet!, markupPercent);
    this.tariffs.set(version, byMarkup.set(markupPercent, tariff));
    return tariff;
  }
}
