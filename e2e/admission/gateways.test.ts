import { describe } from "vitest";
import { onThreeGateways } from "./gateways";

onThreeGateways();
describe("estimates", () => import("./estimate-cases"));
describe("holds", () => import("./hold-cases"));
describe("limits", () => import("./limit-cases"));
describe("routes", () => import("./route-cases"));
