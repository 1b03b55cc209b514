import { isFailing } from "./health.js";
import { nameOf } from "./model.js";

export const states = { all: "All", on: "On", off: "Off", writes: "Writes", failing: "Failing", changed: "Changed" };

/** @typedef {keyof typeof states} State */
/** @typedef {{server: Server, tools: Tool[]}} Match */

/** For each state: whether a server is in it by itself, and whether a tool is. @type {Record<State, [(server: Server) => boolean, (server: Server, tool: Tool) => boolean]>} */
const tests = {
  all: [() => true, () => true],
  on: [(server) => !server.off, (server, tool) => !server.off && !tool.off],
  off: [(server) => !!server.off, (server, tool) => !!server.off || !!tool.off],
  // A server whose tools are not known may have some that write.
  writes: [(server) => !server.off && !server.listed, (_, tool) => !tool.readOnly && !tool.gone],
  failing: [isFailing, isFailing],
  changed: [(server) => server.off === "console", (_, tool) => tool.off === "console" || tool.budgetFrom === "console"],
};

/** @type {WeakMap<Tool, string>} */
const texts = new WeakMap();

/** What a tool is found by: its id, its spelling in a script, and its summary. @type {(server: Server, tool: Tool) => string} */
function textOf(server, tool) {
  let text = texts.get(tool);
  if (!text) texts.set(tool, (text = `${nameOf(server, tool.name)} ${server.name}.${tool.name} ${tool.summary ?? ""}`.toLowerCase()));
  return text;
}

/** One search. What has once passed its state filter stays, so that a switch never makes its own row vanish. */
export class Filter {
  /** @type {Set<string>} */
  #passed = new Set();

  /**
   * @param {string} text
   * @param {State} state
   */
  constructor(text, state) {
    this.text = text.trim();
    this.state = state;
    this.words = text.toLowerCase().split(/\s+/).filter(Boolean);
  }

  /** @param {string} lower a text in lower case */
  #finds(lower) {
    return this.words.every((word) => lower.includes(word));
  }

  /** @type {(id: string, inState: boolean) => boolean} */
  #keeps(id, inState) {
    if (this.state === "all") return true;
    if (inState) this.#passed.add(id);
    return this.#passed.has(id);
  }

  /**
   * Returns the matches, those by a server's name first, and how many servers and tools have the
   * words but are in another state.
   * @param {Server[]} servers
   */
  apply(servers) {
    const [serverInState, toolInState] = tests[this.state];
    /** @type {Match[][]} */
    const [byName, others] = [[], []];
    const hidden = { servers: 0, tools: 0, off: 0 };
    for (const server of servers) {
      const whole = this.#finds(`${server.name} ${server.description ?? ""}`.toLowerCase());
      const found = whole ? server.tools : server.tools.filter((tool) => this.#finds(textOf(server, tool)));
      const tools = this.state === "all" ? found : found.filter((tool) => this.#keeps(nameOf(server, tool.name), toolInState(server, tool)));
      if (tools.length > 0 || (whole && this.#keeps(server.name, serverInState(server)))) {
        (this.#finds(server.name.toLowerCase()) ? byName : others).push({ server, tools });
      } else if (whole) {
        hidden.servers++;
        hidden.off += Number(!!server.off);
      } else {
        hidden.tools += found.length;
        hidden.off += found.filter((tool) => server.off || tool.off).length;
      }
    }
    return { matches: byName.concat(others), hidden };
  }
}
