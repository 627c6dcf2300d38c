import {
  cancelPrices,
  cancelRates,
  changePrices,
  changeRates,
  listPrices,
  listRates,
} from "@/lib/catalog/prices";
import { rateHistory } from "@/lib/catalog/versions";
import { reportsDb } from "@/lib/stores/postgres";
import { cancelException, changeException, getPriceList, listExceptions } from "@/lib/tenants/exceptions";
import { forTenant, inTenant, type Handlers } from "./handler";

export const priceHandlers = {
  listPrices: ({ params, query }) => listPrices(reportsDb(), params.model, query),
  changePrices: ({ params, body }, tx) => changePrices(tx, params.model, body),
  cancelPrices: ({ params }, tx) => cancelPrices(tx, params.model, Number(params.version)),
  listRates: ({ params, query }) => listRates(reportsDb(), params.model, query),
  changeRates: ({ params, body }, tx) => changeRates(tx, params.model, body),
  cancelRates: ({ params }, tx) => cancelRates(tx, params.model, Number(params.version)),
  getPriceList: ({ params }) => getPriceList(params.tenant),
  listExceptions: ({ params }) => inTenant(params.tenant, listExceptions),
  listExceptionHistory: forTenant((tx, tenantId, query) => rateHistory(tx, { tenantId }, query)),
  changeException: ({ params, body }, tx) => changeException(tx, params.tenant, body),
  cancelException: ({ params }, tx) => cancelException(tx, params.tenant, Number(params.version)),
} satisfies Partial<Handlers>;
