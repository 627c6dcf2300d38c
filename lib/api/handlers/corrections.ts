import { createCorrection, discardCorrection, postCorrection } from "@/lib/billing/corrections/changes";
import { getCorrection, listCorrections, listEffects } from "@/lib/billing/corrections/read";
import { reportsDb } from "@/lib/stores/postgres";
import type { Handlers } from "./handler";

export const correctionHandlers = {
  listCorrections: ({ query }) => listCorrections(reportsDb(), query),
  createCorrection: ({ body }, tx) => createCorrection(tx, body),
  getCorrection: ({ params }) => getCorrection(reportsDb(), params.correction),
  listCorrectionEffects: ({ params, query }) => listEffects(reportsDb(), params.correction, query),
  postCorrection: ({ params, body }, tx) => postCorrection(tx, params.correction, body.chargeMore),
  discardCorrection: ({ params }, tx) => discardCorrection(tx, params.correction),
} satisfies Partial<Handlers>;
