interface Banner {
  url: string;
  /** Where people and clients reach it, which may be a proxy. */
  origin: string;
  roles: string[];
  gateways: number;
  setupToken: string | null;
  starter: { key: string; model: string } | null;
}

export function bannerText({ url, origin, roles, gateways, setupToken, starter }: Banner): string {
  const played = roles.map((role) => (role === "gateway" && gateways > 1 ? `${gateways} gateways` : role));
  const parts = [`Sluice is ready at ${url} (${played.join(", ")})`];
  if (setupToken)
    parts.push(
      "Create the first admin with this link, which works once:",
      `  ${origin}/setup?token=${setupToken}`,
    );
  if (starter) {
    const body = JSON.stringify({ model: starter.model, messages: [{ role: "user", content: "Hello" }] });
    const curl = [
      `  curl -i ${origin}/v1/chat/completions`,
      `-H 'Authorization: Bearer ${starter.key}'`,
      "-H 'Content-Type: application/json'",
      `-d '${body}'`,
    ];
    parts.push(
      "Make a charged call to the built-in simulator. This key is not shown again:",
      curl.join(" \\\n    "),
    );
  }
  return `\n${parts.join("\n\n")}\n`;
}
