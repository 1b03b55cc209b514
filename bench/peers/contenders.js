import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

/** @typedef {{port: number, mock: string, home: string}} Site Where to listen, the mock's URL, and a folder for state. */

/**
 * @typedef {object} Contender
 * @property {(site: Site) => string[]} command
 * @property {string} tool the MCP tool that runs a script, given as `code`
 * @property {import("./workloads.js").Dialect} dialect
 * @property {(body: string) => string} [wrap] makes a script of a function body
 * @property {boolean} [launched] the command only launches the server, so its own memory does not count
 * @property {RegExp} [skips] matches the scripts that it cannot run
 */

/** @type {(name: string) => Contender["command"]} */
const adapter = (name) => (site) => [process.execPath, join(import.meta.dirname, "adapters", `${name}.js`), JSON.stringify(site)];

/** @type {(prefix: string) => Contender["dialect"]} */
const methodsOf = (prefix) => ({ call: (tool, args) => `${prefix}${tool}(${args})`, data: (result) => result, slept: "r.slept === 100" });

/** @type {Record<string, Contender>} */
export const contenders = {
  cloudflare: {
    command: adapter("cloudflare"),
    launched: true,
    tool: "code",
    dialect: methodsOf("codemode."),
    wrap: (body) => `async () => { ${body} }`,
  },
  executor: {
    command: adapter("executor"),
    launched: true,
    tool: "execute",
    dialect: { ...methodsOf("tools.mock.org.main."), data: (result) => `JSON.parse(${result}.data.content[0].text)`, slept: "r.ok" },
    skips: /localeCompare|toLocaleString/, // its QuickJS has no locales
  },
  utcp: {
    command: adapter("utcp"),
    tool: "execute",
    dialect: methodsOf("mock.mock_"),
    skips: /Promise\.all/, // it makes one call at a time, which takes 5 s a run
  },
  codemode: {
    command({ port, mock, home }) {
      const binary = resolve(process.env.CODEMODE_BIN ?? join(import.meta.dirname, "../../bin/codemode"));
      const config = join(home, "config.json");
      writeFileSync(config, JSON.stringify({ mcpServers: { mock: { url: mock } } }));
      return [binary, "serve", "--http", `127.0.0.1:${port}`, "--config", config, "--data-dir", home];
    },
    tool: "execute",
    dialect: { ...methodsOf("mock."), hasCSV: true },
  },
};

/**
 * @param {Contender} contender
 * @param {import("./workloads.js").Workload} workload
 */
export function scriptFor({ dialect, wrap }, { body }) {
  return wrap ? wrap(body(dialect)) : body(dialect);
}
