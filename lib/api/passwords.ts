import { randomBytes, scrypt, timingSafeEqual, type ScryptOptions } from "node:crypto";
import { promisify } from "node:util";

/** Stored with each hash, so that it can be raised later. 32 MB a try. */
const COST = { N: 2 ** 15, r: 8, p: 3 };
const HASH_BYTES = 32;
const MAX_MEMORY_BYTES = 256 * 2 ** 20;

const scryptAsync = promisify<string, string, number, ScryptOptions, Buffer>(scrypt);

function derive(password: string, salt: string, cost: typeof COST): Promise<Buffer> {
  return scryptAsync(password.normalize("NFKC"), salt, HASH_BYTES, { ...cost, maxmem: MAX_MEMORY_BYTES });
}

/** Users of one address share a salt, taken from `sibling`, so that one derivation tries them all. */
export async function hashPassword(password: string, sibling?: string | null): Promise<string> {
  const salt = sibling?.split("$")[4] ?? randomBytes(16).toString("base64url");
  const key = await derive(password, salt, COST);
  return ["scrypt", COST.N, COST.r, COST.p, salt, key.toString("base64url")].join("$");
}

/** Takes as long for none as for several, so that the time does not tell which users exist. */
export async function withPassword<User extends { passwordHash: string | null }>(
  password: string,
  users: User[],
): Promise<User[]> {
  const keys = new Map<string, Buffer>();
  const matches: User[] = [];
  for (const user of users) {
    const [, N, r, p, salt, expected] = user.passwordHash?.split("$") ?? [];
    if (!salt || !expected) continue;
    const recipe = [N, r, p, salt].join();
    const key =
      keys.get(recipe) ?? (await derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) }));
    keys.set(recipe, key);
    if (timingSafeEqual(key, Buffer.from(expected, "base64url"))) matches.push(user);
  }
  if (keys.size === 0) await hashPassword(password);
  return matches;
}
