/**
 * How a contender's scripts use the mock. Each function returns JavaScript source.
 * @typedef {object} Dialect
 * @property {(tool: string, args: string) => string} call a promise of the tool's result
 * @property {(result: string) => string} data the parsed JSON in such a result
 * @property {string} slept whether the result `r` is that of a finished sleep
 */

/**
 * @typedef {object} Workload
 * @property {(dialect: Dialect) => string} body
 * @property {RegExp} answer what every reply must hold
 * @property {number} [waitMs] time in the mock that no contender can avoid, and that is not counted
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
