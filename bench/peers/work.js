import { readFileSync } from "node:fs";
import { join } from "node:path";

/** @typedef {{group: string, kind: string, name: string, body: string}} Script */

const [, ...parts] = readFileSync(join(import.meta.dirname, "work.txtar"), "utf8").split(/^-- (\S+) --\r?\n/m);

/** The scripts of work.txtar. @type {Script[]} */
export const scripts = [];
for (let i = 0; i < parts.length; i += 2) {
  const [group, kind, name] = parts[i].split("/");
  scripts.push({ group, kind, name, body: parts[i + 1] });
}
