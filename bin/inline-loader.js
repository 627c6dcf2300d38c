import { resolve } from "node:path";
import { build } from "esbuild";

/**
 * A loader for the dashboard's build: runs a module, and puts the values of its exports in its place.
 * @this {{ resourcePath: string, addDependency(path: string): void }}
 * @returns {Promise<string>}
 */
export default async function inline() {
  const { outputFiles, metafile } = await build({
    entryPoints: [this.resourcePath],
    bundle: true,
    format: "esm",
    write: false,
    metafile: true,
  });
  for (const input of Object.keys(metafile.inputs)) this.addDependency(resolve(input));
  const values = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0]?.text ?? "")}`);
  return Object.entries(values)
    .map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`)
    .join("\n");
}
