import { hash } from "node:crypto";
import type { Change } from "@/lib/audit/change";
import type { Portal } from "@/lib/contracts/portal";
import type { Download } from "@/lib/contracts/route";
import { SluiceError } from "@/lib/core/errors";
import type { Transaction } from "@/lib/stores/postgres";
import { putPreferences } from "./preferences";

/** By their first bytes, in hex. No SVG, which can hold scripts. */
const SIGNATURES = {
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/webp": /^52494646.{8}57454250/,
};

export async function readLogo(tx: Transaction): Promise<Download> {
  const logo = await tx.logo.findFirst();
  if (!logo) throw new SluiceError("not_found", "There is no logo.");
  return { mediaType: logo.mediaType, body: logo.bytes };
}

export async function putLogo(tx: Transaction, file: Uint8Array): Promise<Change<Portal>> {
  const start = Buffer.from(file.subarray(0, 12)).toString("hex");
  const [mediaType] = Object.entries(SIGNATURES).find(([, signature]) => signature.test(start)) ?? [];
  if (!mediaType) throw new SluiceError("invalid_request", "The logo must be a PNG, JPEG or WebP image.");
  const change = await putPreferences(tx, "portal", { logo: hash("sha256", file).slice(0, 16) });
  const logo = { mediaType, bytes: new Uint8Array(file) };
  await tx.logo.upsert({ where: { singleton: true }, create: logo, update: logo });
  return change;
}

export async function deleteLogo(tx: Transaction): Promise<Change<Portal>> {
  const change = await putPreferences(tx, "portal", { logo: null });
  await tx.logo.deleteMany();
  return change;
}
