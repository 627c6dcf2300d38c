export const HOME = "/";

// No segment is empty or starts with a dot, since "/a/..//host" would resolve to "//host".
const OWN_PAGE = /^(\/(?:[\w@]|%40)[\w%@:.-]*)+(\?[\x21-\x7e]*)?$/;

/** Only a path of this site, so that a crafted link cannot send someone elsewhere after signing in. */
export function ownPage(next: string): string {
  return OWN_PAGE.test(next) ? next : HOME;
}
