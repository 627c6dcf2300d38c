import { renameSync, writeFileSync } from "node:fs";
import { Session } from "node:inspector";
import { join } from "node:path";

// Loaded into the process under test. One SIGUSR2 starts V8's sampling, and the next writes it down.

const session = new Session();
let sampling = false;

process.on("SIGUSR2", () => {
  sampling = !sampling;
  if (sampling) {
    session.connect();
    session.post("Profiler.enable");
    return session.post("Profiler.start");
  }
  session.post("Profiler.stop", (_, { profile }) => {
    const file = join(process.env.SLUICE_DATA_DIR!, "profile.json");
    writeFileSync(`${file}.part`, JSON.stringify(profile));
    renameSync(`${file}.part`, file);
    session.disconnect();
  });
});
