import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";

const CLIENT = { client_id: "sluice", client_secret: "a test client's secret" };

/** An identity provider on loopback. It signs in whoever `signsIn` names, without asking. */
export async function startOidc() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  let claims = { sub: "" };

  /** A client's callback is registered, so this waits for Sluice to have its address. */
  function serve(sluiceUrl: string) {
    const provider = new Provider(issuer, {
      clients: [{ ...CLIENT, redirect_uris: [`${sluiceUrl}/api/auth/callback/oidc`] }],
      claims: { email: ["email", "email_verified"], profile: ["name"] },
      features: { devInteractions: { enabled: false } },
      findAccount: (_context, accountId) => ({ accountId, claims: () => claims }),
    });
    const answer = provider.callback();
    server.on("request", async (request, response) => {
      if (!request.url!.startsWith("/interaction/")) return answer(request, response);
      const grant = new provider.Grant({ accountId: claims.sub, clientId: CLIENT.client_id });
      grant.addOIDCScope("openid email profile");
      const result = { login: { accountId: claims.sub }, consent: { grantId: await grant.save() } };
      await provider.interactionFinished(request, response, result);
    });
  }

  return {
    env: {
      SLUICE_OIDC_ISSUER: issuer,
      SLUICE_OIDC_CLIENT_ID: CLIENT.client_id,
      SLUICE_OIDC_CLIENT_SECRET: CLIENT.client_secret,
      SLUICE_OIDC_NAME: "Test ID",
    },
    serve,
    signsIn: (sub: string, email: string, verified = true) =>
      void (claims = { sub, ...{ email, email_verified: verified, name: "From the directory" } }),
    stop: () => void server.close().closeAllConnections(),
  };
}
