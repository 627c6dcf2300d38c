import { afterEach, expect, test, vi } from "vitest";
import { createClient } from "./client";

afterEach(() => vi.unstubAllGlobals());

test.each([
  ["", "channel must not be empty"],
  [".", 'channel must not be "."'],
  ["..", 'channel must not be ".."'],
])("the ID %j is refused at its field, and reaches no other route", async (channel, message) => {
  const fetch = vi.fn(async () => Response.json({}));
  vi.stubGlobal("fetch", fetch);
  const deleting = createClient().deleteTenantChannel({ params: { tenant: "acme", channel } });
  await expect(deleting).rejects.toMatchObject({ code: "invalid_request", field: "channel", message });
  expect(fetch).not.toHaveBeenCalled();
});
