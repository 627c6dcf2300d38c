import { applyConfiguration, previewConfiguration } from "@/lib/api/configuration/apply";
import { exportConfiguration } from "@/lib/api/configuration/state";
import { configurationRoutes } from "@/lib/contracts/configuration";
import { log } from "@/lib/core/log";
import { readSettings, requiredSetting, settings } from "@/lib/core/settings";
import { requireNotErased } from "@/lib/data/erasure";
import { commitAndPublish, recordChange } from "@/lib/publishing/commit";
import { openDataKey } from "@/lib/stores/data-key";
import { besideInstallation } from "../commands/beside";
import { existingSecret } from "../data-folder";
import { joinInstallation } from "../installation";
import { requireMigrated } from "../migrations";
import { withPostgres } from "../stores/postgres-client";
import type { Target } from "./target";

const AUTHOR = { actor: "command-line", action: configurationRoutes.applyConfiguration.action };

const target: Target = {
  read: exportConfiguration,
  async preview(input) {
    await openDataKey();
    return previewConfiguration(input);
  },
  async apply(input) {
    // A change that went to another installation's Redis would count as published.
    await (settings().REDIS_URL ? joinInstallation() : openDataKey());
    return commitAndPublish(async (tx) => {
      const change = await applyConfiguration(tx, input);
      await requireNotErased(tx, change);
      return recordChange(tx, AUTHOR, change);
    });
  },
};

/** Works on the stores themselves, so it needs no token. */
export function withLocalTarget(work: (target: Target) => Promise<void>): Promise<void> {
  log.level = "silent";
  process.env.SLUICE_SECRET = existingSecret(readSettings());
  return besideInstallation(async () => {
    await withPostgres(requiredSetting("DATABASE_URL"), requireMigrated);
    await work(target);
  });
}
