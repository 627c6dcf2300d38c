import OpenAI from "openai";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { allPages, expectError } from "../api/support";
import { JSON_TYPE, startMock } from "../gateway/mock";
import { PROVIDER_KEY } from "../gateway/mounts";
import { startStack, type SluiceProcess, type Stack } from "../support/stack";
import { until } from "../support/until";
import { idsOf, sharedAccount, upload } from "./support";

let stack: Stack;
let other: SluiceProcess;
const place = () => ({ stack, origin: stack.url });
const assign = (objects: object[], move?: boolean) =>
  stack.api("POST", "/objects/assignments", { objects, move });

beforeAll(async () => {
  stack = await startStack({ cuttable: true });
  other = await stack.addProcess({ roles: ["gateway"] });
});
afterAll(() => stack.stop());

/** Keeps calls in the journal until the function that it returns is called. */
async function holdBooking() {
  const client = await stack.pg.connect();
  await client.query("BEGIN; LOCK calls IN EXCLUSIVE MODE");
  let released: Promise<void> | undefined;
  const release = () => (released ??= client.query("ROLLBACK").then(() => client.release()));
  onTestFinished(release);
  return release;
}

test("an unbooked id works on another gateway, and after Redis is wiped", async () => {
  const { one, two, model, expectHidden } = await sharedAccount(place());
  // The first booking makes a partition, and while that waits for our lock, restoring Redis would too.
  await two.openai.responses.create({ model, input: "Hello" });
  await two.charges(1);
  const release = await holdBooking();
  const { id } = await one.openai.responses.create({ model, input: "Hello" });
  const elsewhere = one.openaiAt(other.url).responses;
  const next = await elsewhere.create({ model, input: "More", previous_response_id: id });
  await expectHidden([() => two.openaiAt(other.url).responses.retrieve(id)]);
  await elsewhere.delete(next.id);
  expect((await stack.ok("GET", `/tenants/${one.id}/objects`)).items).toEqual([]);

  await stack.wipeRedis();
  const statuses = new Set();
  const read = async () => {
    const status = await elsewhere.retrieve(id).then(
      () => 200,
      (error) => error.status,
    );
    statuses.add(status);
    return status;
  };
  await until(async () => (await read()) === 200);
  expect([...statuses].filter((status) => status !== 503)).toEqual([200]);
  await release();

  await one.charges(2);
  await expectHidden([() => elsewhere.retrieve(next.id)]);
  expect((await stack.ok("GET", `/tenants/${one.id}/objects`)).items).toMatchObject([
    { id, kind: "response" },
  ]);
  await until(async () => (await stack.redis.hlen("{sluice}:objects")) === 0);
});

test("while Postgres is away, tool loops go on and older ids get a retryable 503", async () => {
  const { one, model } = await sharedAccount(place());
  const { responses } = one.openai;
  const old = await responses.create({ model, input: "Hello" });
  await until(async () => (await stack.redis.hlen("{sluice}:objects")) === 0);
  stack.cutPostgres();
  try {
    const { id } = await responses.create({ model, input: "Hello" });
    await one.openaiAt(other.url).responses.create({ model, input: "More", previous_response_id: id });
    for (const send of [
      () => responses.retrieve(old.id),
      () => one.openai.files.list(),
      () => upload(one.openai),
    ]) {
      const error = await send().catch((error) => error);
      expect([error.status, error.headers.get("retry-after")]).toEqual([503, "1"]);
    }
  } finally {
    await stack.restorePostgres();
  }
  await until(async () => (await stack.api("GET", "/books")).status === 200);
  await one.charges(3);
  await responses.retrieve(old.id);
});

test("a repeated id stays with its first owner, booked or not", async () => {
  const answer = {
    id: "resp_same",
    object: "response",
    status: "completed",
    output: [],
    usage: { input_tokens: 1, output_tokens: 1 },
  };
  const mock = await startMock((response) => response.writeHead(200, JSON_TYPE).end(JSON.stringify(answer)));
  const { one, two, model } = await sharedAccount(place(), { baseUrl: mock.url });
  const statuses = () =>
    Promise.all([one, two].map(async ({ send }) => (await send("GET", "/v1/responses/resp_same")).status));
  const release = await holdBooking();
  for (const { openai } of [one, two, one]) await openai.responses.create({ model, input: "Hello" });
  expect(await statuses()).toEqual([200, 404]);
  await release();
  await Promise.all([one.charges(2), two.charges(1)]);
  expect(await statuses()).toEqual([200, 404]);
  expect((await stack.ok("GET", "/books")).ok).toBe(true);
});

test("assigned objects become usable and listed, and move only when asked", async () => {
  const { one, two, provider, expectHidden } = await sharedAccount(place());
  const direct = new OpenAI({ baseURL: provider.url, apiKey: PROVIDER_KEY });
  const [file, picture, store] = [
    await upload(direct),
    await upload(direct, "x", "vision"),
    await direct.vectorStores.create({}),
  ];
  await expectHidden([() => one.openai.files.retrieve(file.id)]);
  const row = ({ id: tenant }, { id }) => ({ tenant, provider: provider.id, id });
  const rows = [row(one, file), row(one, picture), row(one, file), row(two, store)];
  expect((await assign(rows)).body).toEqual({ assigned: 3, moved: 0, unchanged: 0 });
  expect((await assign(rows)).body).toEqual({ assigned: 0, moved: 0, unchanged: 3 });
  expect(await idsOf(one.openai.files.list({ purpose: "vision" }))).toEqual([picture.id]);
  await two.openai.vectorStores.retrieve(store.id);

  const taking = [row(two, { id: "file-new" }), row(two, file)];
  expectError(await assign(taking), 409, "objects.1.id", new RegExp(`belongs to ${one.id}`));
  expect((await stack.ok("GET", `/tenants/${two.id}/objects`)).items).toMatchObject([
    { id: store.id, kind: "vector_store" },
  ]);
  expect((await assign(taking, true)).body).toEqual({ assigned: 1, moved: 1, unchanged: 0 });
  await expectHidden([() => one.openai.files.retrieve(file.id)]);
  await two.openai.files.retrieve(file.id);

  const audit = (await stack.ok("GET", "/audit")).items.filter(({ action }) => action === "objects.assign");
  expect(audit).toHaveLength(2);
  expect(audit[0]).toMatchObject({
    tenant: two.id,
    before: { objects: [row(one, file)] },
    after: { objects: taking },
  });
});

test("an assignment names every row at fault, and a tenant's objects are paged", async () => {
  const { one, two, provider } = await sharedAccount(place());
  const good = { tenant: one.id, provider: provider.id, id: "file-good" };
  const faults = [
    { tenant: "nobody" },
    { provider: "nowhere" },
    { id: "a b" },
    { id: "mystery" },
    { kind: "response" },
    { id: "files/abc" },
    { tenant: two.id },
  ];
  const { status, body } = await assign([good, ...faults.map((fault) => ({ ...good, ...fault }))]);
  expect([status, body.error.problems.map(({ field }) => field.replace("objects.", ""))]).toEqual([
    400,
    ["1.tenant", "2.provider", "3.id", "4.kind", "5.kind", "6.id", "7.id"],
  ]);
  const path = `/tenants/${one.id}/objects`;
  expect((await stack.ok("GET", path)).items).toEqual([]);

  const ids = Array.from(
    { length: 1000 },
    (_, number) => `${["file-", "vs_", "resp_", "msg_"][number % 4]}${number}`,
  );
  expect((await assign(ids.map((id) => ({ ...good, id })))).body.assigned).toBe(1000);
  const listed = (await allPages(stack, `${path}?limit=200`)).map(({ id }) => id);
  expect(listed.sort()).toEqual(ids.filter((id) => !id.startsWith("msg_")).sort());
  expect(await allPages(stack, `${path}?kind=item&limit=200`)).toHaveLength(250);
  expect((await stack.ok("GET", `${path}?id=msg_3`)).items).toMatchObject([{ kind: "item", call: null }]);
  expect((await stack.ok("GET", `/tenants/${two.id}/objects?id=msg_3`)).items).toEqual([]);
});
