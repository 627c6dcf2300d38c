import { settings } from "./settings";

/** An address that a browser on this machine can open. */
export function localUrl(host: string, port: number): string {
  const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${port}`;
}

/** For every link that leaves Sluice. Never from a request's Host header, which its sender chooses. */
export function publicUrl(path = ""): string {
  const { SLUICE_PUBLIC_URL, SLUICE_HOST, PORT } = settings();
  return (SLUICE_PUBLIC_URL ?? localUrl(SLUICE_HOST, PORT)) + path;
}
