import type { Stored } from "./objects";

const STYLE = `
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
  main { max-width: 22rem; margin: 12vh auto; padding: 1.5rem; border: 1px solid #8884; border-radius: 12px }
  h1 { margin: 0; font-size: 2rem } small { opacity: .75 } [role=alert] { color: light-dark(#b42318, #f97066) }
  form { display: grid; gap: .5rem; text-align: center }
  button { font: inherit; padding: .6rem; border: 1px solid #8886; border-radius: 6px; background: none; cursor: pointer }
  button:first-child { background: #4f46e5; border-color: #4f46e5; color: white }`;

const escape = (text: string): string => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
const paragraph = (lines: (string | undefined)[]): string =>
  `<p>${lines.flatMap((line) => (line ? escape(line) : [])).join("<br>")}</p>`;

function page(title: string, units: number, currency: string, body: string): string {
  const money = new Intl.NumberFormat("en-US", { style: "currency", currency });
  const amount = money.format(units / 10 ** money.resolvedOptions().maximumFractionDigits!);
  return `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
    <link rel="icon" href="data:,"><title>${title}</title><style>${STYLE}</style>
    <main><small>${title} at a stand-in for Stripe. No money moves.</small><h1>${amount}</h1>${body}</main></html>`;
}

export function checkoutPage(session: Stored<"checkout.session">, declined: boolean): string {
  const { params, status } = session;
  const choices = `${declined ? '<p role="alert">Your card was declined.</p>' : ""}
    <form method="post">
      <button name="choice" value="card">Pay</button>
      <button name="choice" value="debit">Pay later</button>
      <button name="choice" value="decline">Decline the card</button>
      <a href="${escape(params.cancel_url)}">Cancel</a>
    </form>`;
  const line = paragraph([params.line_items[0].price_data.product_data.name]);
  const body = line + (status === "open" ? choices : paragraph([`This checkout is ${status}.`]));
  return page("Checkout", session.amount_total, session.currency, body);
}

export function invoicePage(invoice: Stored<"invoice">): string {
  const { line1, line2, postal_code, city, state, country } = invoice.customer_address || {};
  const fields = invoice.custom_fields.map(({ name, value }) => `${name}: ${value}`);
  const town = [postal_code, city, state].join(" ").trim();
  const body = [
    [...invoice.lines.data.map(({ description }) => description), `Status: ${invoice.status}`],
    [invoice.customer_name, line1, line2, town, country, ...fields],
  ];
  return page("Invoice", invoice.amount_due, invoice.currency, body.map(paragraph).join(""));
}
