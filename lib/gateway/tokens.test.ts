import { createSecretKey } from "node:crypto";
import { SignJWT, UnsecuredJWT } from "jose";
import { expect, test } from "vitest";
import { credentialOf } from "./credentials";
import { signerOf, verifyToken } from "./tokens";

const SECRET = new TextEncoder().encode("a secret of more than thirty-two bytes");
const NOW = 1_800_000_000;

const sign = (claims = {}, header = {}) =>
  new SignJWT({ tenant: "acme", exp: NOW + 60, ...claims })
    .setProtectedHeader({ alg: "HS256", kid: "web", ...header })
    .sign(SECRET);

function read(token, nowMs = NOW * 1000) {
  try {
    return { kid: signerOf(token), ...verifyToken(token, createSecretKey(SECRET), nowMs) };
  } catch (refusal) {
    return (refusal as { message: string }).message;
  }
}

test("reads the claims, and passes over others", async () => {
  const claims = { sub: "Zoë", models: ["smart"], endpoints: ["objects"], iat: NOW, aud: "x" };
  expect(read(await sign(claims))).toEqual({
    kid: "web",
    tenant: "acme",
    endUser: "Zoë",
    models: ["smart"],
    endpoints: ["objects"],
  });
});

test("expires to the millisecond", async () => {
  const token = await sign({ exp: NOW });
  expect(read(token, NOW * 1000 - 1)).toMatchObject({ tenant: "acme" });
  expect(read(token, NOW * 1000)).toContain("expired");
});

test("takes an hour's token from a signer whose clock is ahead", async () => {
  const ahead = NOW + 30;
  expect(read(await sign({ iat: ahead, nbf: ahead, exp: ahead + 3600 }))).toMatchObject({ tenant: "acme" });
});

test.each([
  [{ exp: undefined }, {}, "needs exp"],
  [{ exp: NOW + 7200 }, {}, "too long-lived"],
  [{ exp: NOW * 1000 }, {}, "too long-lived"],
  [{ iat: NOW - 86_400 }, {}, "too long-lived"],
  [{ iat: NOW + 7000, exp: NOW + 7200 }, {}, "too long-lived"],
  [{ nbf: NOW + 120, exp: NOW + 300 }, {}, "not valid yet"],
  [{ tenant: undefined }, {}, "claim tenant"],
  [{ tenant: "a/b" }, {}, "claim tenant"],
  [{ sub: "x".repeat(129) }, {}, "sub"],
  [{ models: "smart" }, {}, "claim models"],
  [{ endpoints: ["chat"] }, {}, "generation, embeddings"],
  [{ note: "x".repeat(9000) }, {}, "characters long"],
  [{}, { kid: undefined }, "as kid"],
  [{}, { kid: "web/acme" }, "names no signing key"],
  [{}, { alg: "HS512" }, "HS256"],
  [{}, { crit: ["b64"], b64: true }, "crit"],
])("names the cause of refusal %#", async (claims, header, cause) => {
  expect(read(await sign(claims, header))).toContain(cause);
});

test("refuses a token that is unsigned or altered", async () => {
  const [header, payload, signature] = (await sign()).split(".");
  const other = (await sign({ tenant: "other" })).split(".")[1];
  expect(read(new UnsecuredJWT({ tenant: "acme", exp: NOW + 60 }).encode())).toContain("HS256");
  expect(read(`${header}.${other}.${signature}`)).toContain("bad signature");
  expect(read(`${header}.${payload}.`)).toContain("bad signature");
});

test("a proxy's own JWT does not hide the key or token", async () => {
  const [proxys, token] = [await sign({}, { kid: "proxy" }), await sign()];
  for (const credential of ["sk-sluice-key", token]) {
    const headers = { authorization: `Bearer ${proxys}`, "x-api-key": credential };
    expect(credentialOf({ query: "", header: (name) => headers[name] } as never)).toBe(credential);
  }
});
