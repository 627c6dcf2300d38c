import { deleteBill, getBill, listBills, putBillTolerance, uploadBill } from "@/lib/billing/bills/bills";
import { deleteBillSource, pullBills, putBillSource } from "@/lib/billing/bills/sources";
import { readPreferences } from "@/lib/catalog/preferences";
import { reportsDb } from "@/lib/stores/postgres";
import type { Handlers } from "./handler";

export const billHandlers = {
  listBills: ({ query }) => listBills(reportsDb(), query),
  uploadBill: ({ params, file, query }, tx) => uploadBill(tx, params.provider, file, query),
  getBill: ({ params }) => getBill(reportsDb(), params.provider, params.date),
  deleteBill: ({ params }, tx) => deleteBill(tx, params.provider, params.date),
  putBillSource: ({ params, body }, tx) => putBillSource(tx, params.provider, body),
  deleteBillSource: ({ params }, tx) => deleteBillSource(tx, params.provider),
  pullBills: ({ params, body }, tx) => pullBills(tx, params.provider, body.from),
  getBillTolerance: () => readPreferences(reportsDb(), "bill-tolerance"),
  putBillTolerance: ({ body }, tx) => putBillTolerance(tx, body),
} satisfies Partial<Handlers>;
