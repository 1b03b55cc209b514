// Loads one contender for a round, and prints a run's cost in milliseconds: the median latency for
// one client, and the inverse of the throughput for several. One wrong answer fails it.
// Usage: load.js URL CONTENDER WORKLOAD CLIENTS ANSWER
import { contenders, scriptFor } from "./contenders.js";
import { median } from "./report.js";
import { Session } from "./session.js";
import { workloads } from "./workloads.js";

const [url, contenderName, workloadName, clients, pattern] = process.argv.slice(2);
const contender = contenders[contenderName];
const workload = workloads[workloadName];
const { roundMs = 1000 } = workload;
const answer = new RegExp(pattern);
const script = scriptFor(contender, workload);
const sessions = await Promise.all(Array.from({ length: Number(clients) }, () => new Session(url).open()));

/** @type {number[]} */
const latencies = [];
let serial = 0;
const began = performance.now();

/** @param {Session} session */
async function keepBusy(session) {
  while (performance.now() - began < roundMs) {
    const code = `${script}\n// ${process.pid}.${serial++}`; // no two alike, so no cache can answer
    const sent = performance.now();
    await session.check(contender.tool, { code }, answer);
    latencies.push(performance.now() - sent);
  }
}

await Promise.all(sessions.map(keepBusy));
const elapsed = performance.now() - began;
console.log(sessions.length === 1 ? median(latencies) - (workload.waitMs ?? 0) : elapsed / latencies.length);
for (const session of sessions) session.close();
