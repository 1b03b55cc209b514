import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { openSync, closeSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import { Session } from "./session.js";

const startPatienceMs = 120_000;
const mbPerKiB = 1024 / 1e6;

/** A server in a process group of its own, which ends with this process at the latest. */
export class Service {
  #child;
  #log;
  /** Reports whether any of the group was left. */
  #kill = () => {
    try {
      return process.kill(-Number(this.#child.pid), "SIGKILL");
    } catch {
      return false;
    }
  };

  /**
   * @param {string[]} command
   * @param {number} port where the command will listen
   * @param {string} log the file for its standard error
   */
  constructor([program, ...args], port, log) {
    const stderr = openSync(log, "w");
    this.url = `http://127.0.0.1:${port}/mcp`;
    this.#log = log;
    this.#child = spawn(program, args, { detached: true, stdio: ["ignore", "ignore", stderr] });
    closeSync(stderr);
    process.prependListener("exit", this.#kill);
  }

  /**
   * Asks until the answer is right.
   * @param {Parameters<Session["check"]>} call
   */
  async answers(...call) {
    const deadline = performance.now() + startPatienceMs;
    for (;;) {
      const session = new Session(this.url);
      try {
        return await (await session.open()).check(...call);
      } catch (cause) {
        if (this.#child.exitCode !== null || performance.now() > deadline) {
          throw new Error(`${this.#child.spawnargs.join(" ")} did not answer:\n${readFileSync(this.#log)}`, { cause });
        }
        await setTimeout(2);
      } finally {
        session.close();
      }
    }
  }

  /**
   * The resident memory of the group in MB, and on Linux the part of it that no file backs.
   * @param {boolean} withLeader
   */
  memory(withLeader) {
    const table = execFileSync("ps", ["-A", "-o", "pid=", "-o", "pgid=", "-o", "rss="], { encoding: "utf8" });
    const mb = { resident: 0, private: 0 };
    for (const line of table.trim().split("\n")) {
      const [pid, group, resident] = line.trim().split(/\s+/).map(Number);
      if (group !== this.#child.pid || (pid === group && !withLeader)) continue;
      const status = process.platform === "linux" ? readFileSync(`/proc/${pid}/status`, "utf8") : "";
      mb.resident += resident * mbPerKiB;
      mb.private += Number(/RssAnon:\s*(\d+)/.exec(status)?.[1]) * mbPerKiB;
    }
    return mb;
  }

  async stop() {
    process.off("exit", this.#kill);
    // The bound is for a container whose first process never reaps orphans.
    for (let tries = 0; tries < 250 && this.#kill(); tries++) await setTimeout(20);
  }
}

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (probe.address());
  await once(probe.close(), "close");
  return port;
}
