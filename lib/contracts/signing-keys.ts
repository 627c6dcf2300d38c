import { z } from "zod";
import { pageOf, pageQuery, slug, text, time } from "./fields";
import type { Route } from "./route";

/** Not counting the revoked. */
export const MAX_SIGNING_KEYS = 20;
export const MAX_TOKEN_LIFE_SECONDS = 3600;

export const signingKeyInput = z.strictObject({ name: text(60) });

const signingKey = z
  .object({
    id: z.string().describe("The kid of its tokens"),
    name: z.string(),
    createdAt: time,
    lastUsedAt: time.nullable().describe("The start of its last booked call, to within a minute"),
    revokedAt: time.nullable(),
  })
  .meta({ id: "SigningKey" });
export type SigningKey = z.infer<typeof signingKey>;

const newSigningKey = signingKey.extend({
  secret: z.string().describe("Its UTF-8 bytes are the HS256 key. Shown in this answer only"),
});
export type NewSigningKey = z.infer<typeof newSigningKey>;

export const signingKeyRoutes = {
  listSigningKeys: {
    method: "GET",
    path: "/signing-keys",
    summary: "List signing keys, newest first",
    permission: "signing-keys:read",
    query: pageQuery(slug),
    output: pageOf(signingKey),
  },
  createSigningKey: {
    method: "POST",
    path: "/signing-keys",
    summary: "Create a key that signs tokens for any tenant",
    permission: "signing-keys:write",
    action: "signing-key.create",
    body: signingKeyInput,
    output: newSigningKey,
  },
  revokeSigningKey: {
    method: "DELETE",
    path: "/signing-keys/{signingKey}",
    params: z.object({ signingKey: slug }),
    summary: "Revoke a signing key, and with it all of its tokens",
    permission: "signing-keys:write",
    action: "signing-key.revoke",
    output: signingKey,
  },
} as const satisfies Record<string, Route>;
