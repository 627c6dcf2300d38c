import OpenAI from "openai";
import { expect, test } from "vitest";
import { until } from "@/e2e/support/until";
import { provider, stack } from "./gateways";
import { booked, newCustomer, say, times } from "./support";

const THOUSAND_TOKENS = say("abc ".repeat(1000));
const driftOf = (acme) => stack.ok("GET", `/models/${acme.id}/drift`);

test("a model's drift is charted, and calibrates what its later calls take from the buckets", async () => {
  const [acme, other] = await times(2, () => newCustomer(stack, provider));
  const call = { ...THOUSAND_TOKENS, used: [1500, 40] };
  await times(49, () => acme.call(call));
  await acme.call({ ...call, fail: 500 });
  await expect
    .poll(() => driftOf(acme), { timeout: 20_000 })
    .toMatchObject({
      totals: { calls: 49, actualInput: 73_500, estimatedOutput: 49 * 256, actualOutput: 49 * 40 },
      calibration: { textFactor: null, answerTokens: null },
    });

  await booked(stack, (await acme.call(call)).id);
  const { points, calibration } = await driftOf(acme);
  expect(points.reduce((sum, point) => sum + point.calls, 0)).toBe(50);
  expect(calibration).toEqual({ textFactor: expect.closeTo(1.5, 1), answerTokens: 40 });

  const estimatesOf = async (customer) => {
    const { id } = await booked(stack, (await customer.call(call)).id);
    const sql =
      "SELECT estimated_input_tokens AS input, estimated_output_tokens AS output FROM calls WHERE id = $1";
    return (await stack.pg.query(sql, [id])).rows[0];
  };
  await until(async () => (await estimatesOf(acme)).output === 40);
  expect((await estimatesOf(acme)).input).toBeCloseTo(1500, -1);
  expect(await estimatesOf(other)).toEqual({ input: expect.closeTo(1000, -2), output: 256 });
});

test("odd prompts move a model's calibration by a factor of two at most", async () => {
  const acme = await newCustomer(stack, provider);
  await times(50, () => acme.call({ ...THOUSAND_TOKENS, used: [90_000, 1] }));
  await expect.poll(async () => (await driftOf(acme)).calibration.textFactor, { timeout: 20_000 }).toBe(2);
  expect((await stack.api("GET", "/models/nothing/drift")).status).toBe(404);
});

test("a call keeps its end user and tags, and too many tags are refused", async () => {
  const acme = await newCustomer(stack, provider);
  const call = (headers) =>
    new OpenAI({
      baseURL: `${stack.url}/v1`,
      apiKey: acme.key.secret,
      defaultHeaders: headers,
    }).chat.completions
      .create({ model: acme.id, user: "in-body", ...say("Hi") })
      .asResponse()
      .then((response) => booked(stack, response.headers.get("x-sluice-call-id")));

  expect(await call({})).toMatchObject({ endUser: "in-body", tags: [] });
  expect(
    await call({
      "x-sluice-end-user": "u-42",
      "x-sluice-tags": 'feature=search, {"a\\ ,feature=search,,NULL',
    }),
  ).toMatchObject({
    endUser: "u-42",
    tags: ["feature=search", '{"a\\', "NULL"],
  });
  await expect(call({ "x-sluice-tags": "1,2,3,4,5,6,7,8,9" })).rejects.toMatchObject({
    status: 400,
    param: "x-sluice-tags",
  });
});
