// @cloudflare/codemode in workerd, which Miniflare launches.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as esbuild from "esbuild";
import { Miniflare, convertV4MiniflareOptions } from "miniflare";

/** @type {import("../contenders.js").Site} */
const { port, mock, home } = JSON.parse(process.argv[2]);

// A deployed worker is bundled beforehand, so only the first start pays for that.
const bundle = join(home, "worker.js");
if (!existsSync(bundle)) {
  await esbuild.build({
    entryPoints: [join(import.meta.dirname, "cloudflare-worker.js")],
    outfile: bundle,
    bundle: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
  });
  await esbuild.stop();
}

const options = convertV4MiniflareOptions({
  script: readFileSync(bundle, "utf8"),
  modules: true,
  compatibilityDate: "2026-06-01",
  compatibilityFlags: ["nodejs_compat"],
  bindings: { MOCK: mock },
  workerLoaders: { LOADER: {} },
  host: "127.0.0.1",
  port,
  cf: false,
  logRequests: false,
  telemetry: { enabled: false },
});
await new Miniflare(options).ready;
