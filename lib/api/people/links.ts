import { hashSecret, newSecret } from "@/lib/core/ids";
import { publicUrl } from "@/lib/core/public-url";

/** A one-time link to `page`, and what its row keeps of it. */
export function newLink(
  page: string,
  lifeMs: number,
): { url: string; kept: { tokenHash: string; expiresAt: Date } } {
  const token = newSecret();
  return {
    url: publicUrl(`${page}?token=${token}`),
    kept: { tokenHash: hashSecret(token), expiresAt: new Date(Date.now() + lifeMs) },
  };
}

export function unexpired(): { expiresAt: { gt: Date } } {
  return { expiresAt: { gt: new Date() } };
}

/** The filter for the row of a link that still works. */
export function liveLink(token: string): { tokenHash: string; expiresAt: { gt: Date } } {
  return { tokenHash: hashSecret(token), ...unexpired() };
}
