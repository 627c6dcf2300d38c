import { z } from "zod";
import { messageOf } from "@/lib/core/errors";
import { SETTING_NAMES, settings, SHORTEST_SECRET, type Settings } from "@/lib/core/settings";
import { hasSmtp, mailServer } from "@/lib/stores/mail";
import { fault, named, ok, orOk, warning, type Finding } from "./findings";

const OLDEST_NODE = [20, 19] as const;
const PATIENCE_MS = 5000;
/** Read by commands, and not by a server. */
const COMMANDS_VARIABLES = ["SLUICE_URL", "SLUICE_TOKEN"];

const isLoopback = (host: string): boolean => /^(localhost|127\.[\d.]+|\[?::1\]?)$/.test(host);

export function checkNode(version: string): Finding[] {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  const isOld = (major - OLDEST_NODE[0] || minor - OLDEST_NODE[1]) < 0;
  return orOk(
    [isOld && fault(`${version} is too old. Install ${OLDEST_NODE.join(".")} or later.`)],
    `${version}.`,
  );
}

export function checkSettings(given: Settings): Finding[] {
  const unknown = Object.keys(process.env).filter(
    (name) => name.startsWith("SLUICE_") && ![...SETTING_NAMES, ...COMMANDS_VARIABLES].includes(name),
  );
  const isShort = (name: "SLUICE_ADMIN_TOKEN" | "SLUICE_SECRET", advice: string): Finding | false =>
    (given[name]?.length ?? SHORTEST_SECRET) < SHORTEST_SECRET &&
    warning(`${name} has under ${SHORTEST_SECRET} characters. ${advice} one from: openssl rand -hex 32`);
  return orOk(
    [
      unknown.length > 0 && warning(`Sluice has no setting ${named(unknown)}. Check the spelling.`),
      isShort("SLUICE_ADMIN_TOKEN", "Replace it with"),
      isShort("SLUICE_SECRET", "Rotate to"),
    ],
    "All are valid.",
  );
}

export async function checkPublicUrl(): Promise<Finding[]> {
  const { SLUICE_PUBLIC_URL: url, SLUICE_HOST } = settings();
  if (!url) {
    return orOk(
      [
        !isLoopback(SLUICE_HOST) &&
          warning(
            "Other machines can reach Sluice, but its links name a local address. Set SLUICE_PUBLIC_URL.",
          ),
      ],
      "None is set, and Sluice listens on this machine only.",
    );
  }
  const { protocol, hostname } = new URL(url);
  const trouble = await fetch(`${url}/healthz`, {
    redirect: "manual",
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).then(
    ({ status }) => status !== 200 && `answers ${status}`,
    (error: Error) => `cannot be reached from here (${messageOf(error.cause ?? error)})`,
  );
  return orOk(
    [
      protocol === "http:" &&
        !isLoopback(hostname) &&
        warning("Keys and passwords travel unencrypted. Put a TLS proxy in front, and use https."),
      trouble !== false && warning(`${url}/healthz ${trouble}. Check SLUICE_PUBLIC_URL and the proxy.`),
    ],
    `${url} answers.`,
  );
}

/** Signs in, and sends nothing. */
export async function checkMail(): Promise<Finding[]> {
  if (!hasSmtp())
    return [warning("No invitation, reset or alert goes out by mail. Set SMTP_URL and SLUICE_MAIL_FROM.")];
  return mailServer()
    .verify()
    .then(
      () => [ok("The server takes our connection.")],
      (error: unknown) => [fault(`The server cannot be used (${messageOf(error)}). Check SMTP_URL.`)],
    );
}

const discovery = z.object({ issuer: z.url() });

export async function checkSso(issuer: string | undefined): Promise<Finding[]> {
  if (!issuer) return [];
  const url = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  const wrong = (trouble: string): Finding[] => [fault(`${url} ${trouble}. Check SLUICE_OIDC_ISSUER.`)];
  return fetch(url, { redirect: "manual", signal: AbortSignal.timeout(PATIENCE_MS) }).then(
    async (response) => {
      const { data } = discovery.safeParse(await response.json().catch(() => null));
      if (!data) return wrong(`answers ${response.status}, and with no discovery document`);
      if (new URL(data.issuer).href !== new URL(issuer).href) return wrong(`names the issuer ${data.issuer}`);
      return [ok("The identity provider answers as that issuer.")];
    },
    (error: Error) => wrong(`cannot be reached from here (${messageOf(error.cause ?? error)})`),
  );
}
