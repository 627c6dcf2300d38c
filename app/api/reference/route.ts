import { NONCE_HEADER } from "@/app/page-request";
import { API_PREFIX } from "@/lib/contracts/route";
import { routes } from "@/lib/contracts/routes";

/** Whatever would call on the viewer's makers is off, and the page's policy would block it too. */
const OPTIONS = {
  url: API_PREFIX + routes.getOpenApi.path,
  authentication: { preferredSecurityScheme: "token" },
  withDefaultFonts: false,
  proxyUrl: "",
  telemetry: false,
  showDeveloperTools: "never",
  hideClientButton: true,
  agent: { disabled: true },
  mcp: { disabled: true },
};

export function GET({ headers }: Request): Response {
  const nonce = headers.get(NONCE_HEADER);
  const page = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>API reference</title>
    <link rel="icon" href="/icon.svg" />
  </head>
  <body>
    <div id="reference"></div>
    <script nonce="${nonce}" src="/reference/viewer.js"></script>
    <script nonce="${nonce}">Scalar.createApiReference("#reference", ${JSON.stringify(OPTIONS)})</script>
  </body>
</html>`;
  return new Response(page, { headers: { "content-type": "text/html; charset=utf-8" } });
}
