import { Feed, post } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { count, some } from "../lib/format.js";
import { say } from "../lib/status.js";

export const noBudget = -1;

/** The servers as codemode last reported them, and the way to change their settings. */
export class Model {
  /** @type {ServersView} */
  view = { servers: [], output: 0, leastBudget: 0 };

  /**
   * @param {Visit} visit
   * @param {() => void} onChange
   */
  constructor(visit, onChange) {
    this.visit = visit;
    this.query = { tenant: visit.tenant };
    this.feed = new Feed("servers", { query: this.query, signal: visit.signal }, (/** @type {ServersView} */ view) => {
      this.view = view;
      onChange();
    });
  }

  /**
   * Saves changes, reads them back, and says in the status line which of them hold.
   * @param {Change[]} changes
   * @param {string} summary what is true if they all do
   * @param {Change[]} [undo]
   * @param {string} [skipped] a sentence on what the changes leave out
   */
  async save(changes, summary, undo, skipped = "") {
    await post("switches", { query: this.query, body: changes });
    const view = await this.feed.load().catch((error) => {
      throw new Error(`the change was saved, but cannot be read back: ${error.message}`);
    });
    const servers = new Map(view.servers.map((server) => [server.key, { server, tools: new Map(server.tools.map((tool) => [tool.name, tool])) }]));
    const faults = changes.flatMap((change) => {
      const found = servers.get(change.server);
      return found ? (faultOf(change, found.server, found.tools.get(change.tool ?? "")) ?? []) : "a server has left the configuration";
    });
    if (faults.length === 0) say(skipped ? "warn" : "good", `Saved: ${summary}.${skipped}`, undo && button("Undo", () => this.save(undo, "the change is undone"), "small"));
    else say("warn", `Not applied: ${some(faults)}.${faults.length < changes.length ? ` Saved ${count(changes.length - faults.length, "other setting")}.` : ""}${skipped}`);
  }

  /** @type {(server: Server, tool: Tool | undefined, on: boolean) => Promise<void>} */
  turn(server, tool, on) {
    return this.save([switchOf(server, tool, on)], `${nameOf(server, tool?.name)} is ${on ? "on" : "off"}`);
  }

  /**
   * @param {[Server, Tool][]} tools
   * @param {boolean} on
   * @param {string} skipped as in save
   */
  async turnAll(tools, on, skipped) {
    const word = on ? "on" : "off";
    const differing = tools.filter(([, tool]) => !tool.off !== on && !tool.gone);
    if (differing.length === 0) return say(skipped ? "warn" : "good", `Nothing to change: those tools are ${word} already.${skipped}`);
    const changes = differing.map(([server, tool]) => switchOf(server, tool, on));
    await this.save(changes, `${count(changes.length, "tool")} switched ${word}`, changes.map((change) => ({ ...change, reset: !on })), skipped);
  }
}

/** @type {(server: Server, tool?: string) => string} */
export const nameOf = (server, tool) => (tool === undefined ? server.name : `${server.name}/${tool}`);

/** @type {(server: Server, tool: Tool | undefined, on: boolean) => Change} */
const switchOf = (server, tool, on) => ({ server: server.key, kind: tool ? "tool" : "server", tool: tool?.name, reset: on });

/**
 * Says why a change does not hold, or nothing if it does.
 * @type {(change: Change, server: Server, tool?: Tool) => string | undefined}
 */
function faultOf(change, server, tool) {
  const name = nameOf(server, change.tool);
  if (change.kind === "budget") {
    const inConsole = tool?.budgetFrom === "console";
    return (change.reset ? !inConsole : inConsole && tool.budget === change.budget) ? undefined : `the budget of ${name} was changed by someone else`;
  }
  const off = change.kind === "server" ? server.off : tool?.off;
  if (!off === !!change.reset) return undefined;
  return off === "file" ? `${name} is disabled in the configuration file` : `${name} was switched ${off ? "off" : "on"} by someone else`;
}
