import { readFileSync } from "node:fs";
import { join } from "node:path";
import { samples } from "./samples.js";

/**
 * How a contender's scripts use the mock. Each function returns JavaScript source.
 * @typedef {object} Dialect
 * @property {(tool: string, args: string) => string} call a promise of the tool's result
 * @property {(result: string) => string} data the parsed JSON in such a result
 * @property {string} slept whether the result `r` is that of a finished sleep
 * @property {boolean} [hasCSV] whether scripts have CSV.parse
 */

/**
 * @typedef {object} Workload
 * @property {(dialect: Dialect) => string} body
 * @property {RegExp} answer what every reply must hold
 * @property {number} [waitMs] time in the mock that no contender can avoid, and that is not counted
 * @property {number} [roundMs] how long a round lasts, if not a second
 */

/** @type {(dialect: Dialect, tool: string, args: string) => string} */
const fetched = ({ call, data }, tool, args) => data(`(await ${call(tool, args)})`);

/** @type {Record<string, Workload>} */
export const workloads = {
  trivial: { body: () => "return 40 + 2;", answer: /\b42\b/ },
  one: { body: (dialect) => `return 'n' + ${fetched(dialect, "echo", "{ value: 1 }")}.value;`, answer: /n1\b/ },
  seq10: {
    body: (dialect) => `let v = 0;
      for (let i = 0; i < 10; i++) v = ${fetched(dialect, "echo", "{ value: v + 1 }")}.value;
      return 'n' + v;`,
    answer: /n10\b/,
  },
  par50: {
    body: ({ call, slept }) => `const all = await Promise.all(Array.from({ length: 50 }, () => ${call("sleep", "{ ms: 100 }")}));
      return 'n' + all.filter((r) => ${slept}).length;`,
    answer: /n50\b/,
    waitMs: 100,
  },
  rows: {
    body: (dialect) => `const rows = ${fetched(dialect, "rows", "{ n: 8000 }")};
      const sums = {};
      for (const r of rows.filter((r) => r.status === 'open')) sums[r.region] = (sums[r.region] ?? 0) + r.amount;
      return [rows.length, sums.north, sums.west].join(':');`,
    answer: /8000:660716:664679/,
  },
  loop: {
    body: () => "let s = 0; for (let i = 0; i < 1e6; i++) s = (s + i * 7) % 1000003; return 's' + s;",
    answer: /s42\b/,
  },
};

/**
 * A workload that fetches a sample and runs a script on it. The right answer is this process's own.
 * @param {string} kind
 * @param {string} script
 * @param {string} [scriptWithCSV] what a contender that has CSV.parse runs instead
 * @returns {Workload}
 */
function onSample(kind, script, scriptWithCSV = script) {
  // Percent signs come through each contender's own quoting unchanged.
  const answering = (/** @type {string} */ body) => `return 'n' + encodeURIComponent(JSON.stringify((() => { ${body} })())) + 'n';`;
  return {
    body: (dialect) => `const { data } = ${fetched(dialect, "sample", `{ kind: '${kind}' }`)};
      ${answering(dialect.hasCSV ? scriptWithCSV : script)}`,
    get answer() {
      return new RegExp(new Function("data", answering(script))(samples[kind]()).replace(/[.*()]/g, "\\$&"));
    },
  };
}

/** The names of the scripts in each group of work.txtar. @type {Record<string, string[]>} */
export const groups = {};

const [, ...files] = readFileSync(join(import.meta.dirname, "work.txtar"), "utf8").split(/^-- (\S+) --\r?\n/m);
const scripts = new Map(files.flatMap((path, i) => (i % 2 ? [] : [[path, files[i + 1]]])));
for (const [path, script] of scripts) {
  const [group, kind, name] = path.split("/");
  if (group === "library") {
    workloads[name] = onSample(kind, String(scripts.get("work/csv/split_csv")), script);
  } else {
    workloads[name] = Object.assign(onSample(kind, script), group === "more" && { roundMs: 400 });
    (groups[group] ??= []).push(name);
  }
}
