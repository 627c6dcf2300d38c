import { MAX_BILL_ROWS } from "@/lib/contracts/bills";
import type { TableShape } from "@/lib/core/tables/table";

/** Known only so that a column in one of them is refused by name. */
const OTHER_CURRENCIES = [
  "eur",
  "gbp",
  "cad",
  "aud",
  "chf",
  "jpy",
  "inr",
  "cny",
  "brl",
  "sek",
  "euro",
  "euros",
];
export const OTHER_CURRENCY = new RegExp(`(?![$¢])\\p{Sc}|(${OTHER_CURRENCIES.join("|")})\\W*$`, "iu");
export const IN_CENTS = /cents?\W*$|¢/i;

// prettier-ignore
const MONEY = [
  "amount", "cost", "costs", "total", "spend", "spent", "billed", "charge", "charges", "charged", "total cost",
  "total amount", "total spend", "billed amount", "amount billed", "billed cost", "net amount", "net cost",
  "usage cost", "daily cost", "amount due", "amount value", "betrag", "kosten", "montant", "importe",
];
const UNITS = ["usd", "us", "dollars", "cents", "cent", "usd cents", "us cents", ...OTHER_CURRENCIES];
// prettier-ignore
const DAYS = [
  "date", "day", "usage date", "usage day", "billing date", "bill date", "billing day", "charge date",
  "datum", "fecha",
];

export type Column =
  | "date"
  | "start_time_iso"
  | "start_time"
  | "invoice_date"
  | "amount"
  | "currency"
  | "model"
  | "line_item"
  | "token_type"
  | "cost_type"
  | "tokens"
  | "quantity"
  | "quantity_unit";

/** A file may have several, as OpenAI's does. The first that it has counts. */
export const DATE_COLUMNS = ["date", "start_time_iso", "start_time", "invoice_date"] as const;

export const BILL_SHAPE: TableShape<Column> = {
  key: "amount",
  maxRows: MAX_BILL_ROWS,
  spellings: {
    date: DAYS.flatMap((name) => [name, `${name} utc`]),
    start_time_iso: ["start date", "usage start date", "period start", "charge period start"],
    start_time: ["starting at", "usage start time", "timestamp", "timestamp utc", "datetime"],
    invoice_date: [],
    amount: [
      ...MONEY.flatMap((name) => [
        name,
        ...UNITS.flatMap((unit) => [`${name} ${unit}`, `${name} in ${unit}`]),
      ]),
      ...UNITS,
    ],
    currency: [
      "amount currency",
      "currency code",
      "billing currency",
      "cost currency",
      "ccy",
      "curr",
      "währung",
      "devise",
      "moneda",
      "moeda",
      "valuta",
    ],
    model: ["model name", "model id", "model version", "modell", "modèle", "modelo"],
    line_item: [],
    token_type: ["class", "token class"],
    cost_type: [],
    tokens: ["token count"],
    quantity: [],
    quantity_unit: [],
  },
};
