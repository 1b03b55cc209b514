// The executor daemon, in a home of its own, with telemetry and its catalog download turned off.
import { spawn } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

/** @type {import("../contenders.js").Site} */
const { port, mock, home } = JSON.parse(process.argv[2]);

const program = join(import.meta.dirname, `../node_modules/executor-${process.platform}-${process.arch}/bin/executor`);
const env = { PATH: process.env.PATH, HOME: home, EXECUTOR_DATA_DIR: home, DO_NOT_TRACK: "1", EXECUTOR_DISABLE_INTEGRATIONS_FETCH: "1" };
spawn(program, ["daemon", "run", "--foreground", "--hostname", "127.0.0.1", "--port", String(port)], { cwd: home, env, stdio: "inherit" })
  .on("exit", () => process.exit(1));

/**
 * Calls the daemon's API, as soon as that listens.
 * @param {string} collection
 * @param {object} item
 */
async function create(collection, item) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(item) };
  let response;
  while (!(response = await fetch(`http://127.0.0.1:${port}/api/${collection}`, request).catch(() => null))) await setTimeout(20);
  if (!response.ok) throw new Error(`executor refused ${collection}: ${await response.text()}`);
}

// It keeps its servers in its home, so a later start has the mock already.
const registered = join(home, "mock-registered");
if (!existsSync(registered)) {
  await create("mcp/servers", { name: "mock", slug: "mock", endpoint: mock, remoteTransport: "streamable-http" });
  await create("connections", { owner: "org", name: "main", integration: "mock", template: "none", value: "" });
  writeFileSync(registered, "");
}
