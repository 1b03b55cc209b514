// Runs codemode and its fastest peers side by side on one mock server, and prints what each costs.
//
// Usage: compare.js [ROW[=LEAST] ...]
// A row is "start", a workload with an optional number of clients, such as seq10x16, or a script or
// a group of work.txtar. The exit code is 1 when codemode is not LEAST times as fast as the best
// peer. For a group, that is the geometric mean.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { contenders, scriptFor } from "./contenders.js";
import { Service, freePort } from "./processes.js";
import { Report, median } from "./report.js";
import { groups, workloads } from "./workloads.js";

const everyRow = ["trivial", "trivialx16", "seq10", "seq10x16", "par50", "rows", "csv_parse", "loop", "start", "work", "more"];
const rounds = 3;
const restMs = 5000;
const names = Object.keys(contenders);

/** @param {string} text */
function parseRow(text) {
  const [, label, workload, clients = "1", least = "0"] = /^((\w+?)(?:x([1-9]\d*))?)(?:=([\d.]+))?$/.exec(text) ?? [];
  if (label !== "start" && !Object.hasOwn(workloads, workload) && !Object.hasOwn(groups, label)) {
    console.error(`there is no row ${text}; choose among ${everyRow.join(", ")}`);
    process.exit(2);
  }
  return { label, workload, clients, least: Number(least) };
}

/**
 * Starts a contender, and times how long it takes to run a script that calls the mock once.
 * @param {string} name
 */
async function start(name) {
  const contender = contenders[name];
  const site = { port: await freePort(), mock: mock.url, home: join(scratch, name) };
  mkdirSync(site.home, { recursive: true });
  const command = contender.command(site);
  const began = performance.now();
  const service = new Service(command, site.port, join(scratch, `${name}.log`));
  await service.answers(contender.tool, { code: scriptFor(contender, workloads.one) }, workloads.one.answer);
  return { service, ms: performance.now() - began };
}

/**
 * Takes the contenders in turn in each round, so that a slow spell of the machine hits them alike.
 * @template T
 * @param {string[]} entrants
 * @param {number} count
 * @param {(name: string) => Promise<T>} measure
 */
async function inRounds(entrants, count, measure) {
  const samples = entrants.map((name) => ({ name, values: /** @type {T[]} */ ([]) }));
  for (let round = 0; round < count; round++) {
    for (const { name, values } of samples) values.push(await measure(name));
  }
  /** @param {(value: T) => number} figure */
  return (figure) => Object.fromEntries(samples.map(({ name, values }) => [name, median(values.map(figure))]));
}

/**
 * @param {Report} report
 * @param {string} label
 * @param {string} workload
 */
async function compareRuns(report, label, workload, clients = "1") {
  const entrants = names.filter((name) => !contenders[name].skips?.test(scriptFor(contenders[name], workloads[workload])));
  const { source: answer } = workloads[workload].answer;
  /** @param {string} name */
  async function load(name) {
    const words = [join(import.meta.dirname, "load.js"), running[name].service.url, name, workload, clients, answer];
    return (await promisify(execFile)(process.execPath, words)).stdout;
  }
  await inRounds(entrants, 1, load); // lets the JITs warm up
  return report.add(label, (await inRounds(entrants, rounds, load))(Number));
}

/** @param {string} group */
async function compareGroup(group) {
  const report = new Report(`\`${group}\`, ms a run`, names);
  const ratios = [];
  for (const script of groups[group]) ratios.push(await compareRuns(report, `\`${script}\``, script));
  const mean = report.sumUp("geometric mean", ratios.reduce((product, ratio) => product * ratio) ** (1 / ratios.length));
  report.sumUp("worst script", Math.min(...ratios));
  if (process.platform === "linux") {
    report.add("private memory straight after, MB",
      Object.fromEntries(names.map((name) => [name, running[name].service.memory(!contenders[name].launched).private])));
  }
  return mean;
}

/** @param {Report} report */
async function compareStarts(report) {
  report.add("first start to first answer, ms", Object.fromEntries(names.map((name) => [name, running[name].ms])));
  const medians = await inRounds(names, rounds, async (name) => {
    await running[name].service.stop();
    const { service, ms } = (running[name] = await start(name));
    await setTimeout(restMs);
    return { ms, ...service.memory(!contenders[name].launched) };
  });
  const ratio = report.add("later start to first answer, ms", medians((sample) => sample.ms));
  report.add("idle memory, MB", medians((sample) => sample.resident));
  if (process.platform === "linux") report.add("of that private, MB", medians((sample) => sample.private));
  return ratio;
}

const rows = (process.argv.length > 2 ? process.argv.slice(2) : everyRow).map(parseRow);
const scratch = mkdtempSync(join(tmpdir(), "codemode-peers-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));

const mockPort = await freePort();
const mock = new Service([process.execPath, join(import.meta.dirname, "mock.js"), String(mockPort)], mockPort, join(scratch, "mock.log"));
await mock.answers("echo", { value: "up" }, /up/);

/** @type {Record<string, Awaited<ReturnType<typeof start>>>} */
const running = {};
for (const name of names) running[name] = await start(name);

/** @type {Report | undefined} The table of the rows that are no group. */
let table;
let held = true;
for (const row of rows) {
  let ratio;
  if (Object.hasOwn(groups, row.label)) {
    ratio = await compareGroup(row.label);
    table = undefined;
  } else {
    table ??= new Report("", names);
    ratio = await (row.label === "start" ? compareStarts(table) : compareRuns(table, `\`${row.label}\`, ms a run`, row.workload, row.clients));
  }
  if (ratio < row.least) held = false;
}
process.exit(held ? 0 : 1);
