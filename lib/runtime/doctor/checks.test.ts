import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, test } from "vitest";
import { checkClock, type Finding } from "./findings";
import { checkConnections, checkDurability, checkPartitions, checkServer } from "./postgres";
import { checkMemory, checkPersistence } from "./redis";
import { checkNode, checkSso } from "./surroundings";

const levels = (findings: Finding[]) => findings.map(({ level }) => level).join();

test("versions", () => {
  expect(["18.20.0", "20.18.3", "20.19.0", "22.0.0"].map(checkNode).map(levels)).toEqual([
    "fault",
    "fault",
    "ok",
    "ok",
  ]);
  expect(levels(checkServer({ server_version: "14.9 (Debian)" }))).toBe("fault");
  expect(levels(checkServer({ server_version: "15.1" }))).toBe("ok");
  expect(levels(checkServer({ server_version: "17.1", transaction_read_only: "on" }))).toBe("fault");
});

test("durability", () => {
  expect(levels(checkDurability({ fsync: "off", full_page_writes: "off" }))).toBe("fault,warning");
  expect(levels(checkPersistence("aof_enabled:0\r\nconnected_slaves:1"))).toBe("ok");
  expect(levels(checkPersistence("aof_enabled:1\r\naof_last_write_status:err"))).toBe("fault");
});

test.each([
  [10, "ok"],
  [80, "warning"],
  [96, "fault"],
])("%i percent of memory or connections is %s", async (used, level) => {
  expect(levels(checkMemory(`used_memory:${used}\r\nmaxmemory:100`))).toBe(level);
  const client = { query: async () => ({ rows: [{ used }] }) };
  const server = { max_connections: "103", superuser_reserved_connections: "3" };
  expect(levels(await checkConnections(client as never, server))).toBe(level);
});

test.each([
  [0, "ok"],
  [15_000, "warning"],
  [-90_000, "fault"],
])("a clock that is off by %i ms is %s", async (skewMs, level) => {
  expect(levels(await checkClock(async () => Date.now() + skewMs))).toBe(level);
});

test("next month's partition is expected", async () => {
  const now = new Date();
  const levelWith = async (ahead: number) => {
    const month = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + ahead)).toISOString();
    const rows = [{ name: `calls_${month.slice(0, 7).replace("-", "_")}`, attached: true, owns: true }];
    return levels(await checkPartitions({ query: async () => ({ rows }) } as never));
  };
  expect([await levelWith(0), await levelWith(1)]).toEqual(["warning", "ok"]);
});

test("single sign-on", async () => {
  const server = createServer(({ url }, response) => {
    if (/^\/(realm|alias)\/\.well-known\/openid-configuration$/.test(url!))
      response.end(JSON.stringify({ issuer: `${origin}/realm` }));
    else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const faultWith = (text: string) => [{ level: "fault", text: expect.stringContaining(text) }];
  expect(await checkSso(undefined)).toEqual([]);
  expect(levels(await checkSso(`${origin}/realm`))).toBe("ok");
  expect(await checkSso(`${origin}/realm/`)).toEqual(faultWith(`names the issuer ${origin}/realm.`));
  expect(await checkSso(`${origin}/alias`)).toEqual(faultWith(`names the issuer ${origin}/realm.`));
  expect(await checkSso(origin)).toEqual(faultWith("answers 404"));
  server.close().closeAllConnections();
  expect(await checkSso(`${origin}/realm`)).toEqual(faultWith("cannot be reached"));
});
