import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { count, number, some } from "../lib/format.js";

/** @import {Match} from "./filter.js" */

/**
 * Names the servers that a bulk switch cannot reach. Tools that are not known may match any search.
 * @type {(servers: Server[], matches: Match[]) => string}
 */
function skippedOf(servers, matches) {
  const unknown = servers.filter((server) => !server.off && !server.listed).map(({ name }) => name);
  const off = matches.filter(({ server }) => server.off === "console").map(({ server }) => server.name);
  return (unknown.length > 0 ? ` Skipped, as their tools are not known: ${some(unknown)}.` : "") + (off.length > 0 ? ` Skipped, as they are off: ${some(off)}.` : "");
}

/**
 * The switches for all tools that the search shows, also those further down than the page has drawn.
 * They leave the tools of servers that are off alone.
 * @param {import("./model.js").Model} model
 */
export function bulkSwitches(model) {
  /** @type {Match[]} */
  let found = [];
  /** @param {string} name */
  function group(name) {
    /** @type {[Server, Tool][]} */
    let tools = [];
    const label = h("span", "muted");
    const buttons = ["On", "Off"].map((word) => Object.assign(button(word, () => model.turnAll(tools, word === "On", skippedOf(model.view.servers, found)), "small"), { ariaLabel: `${word}: ${name}` }));
    return {
      element: h("div", "bulk-group", label, h("div", "joined", buttons)),
      /** @type {(latest: [Server, Tool][], text: string) => void} */
      update(latest, text) {
        [tools, label.textContent] = [latest, text];
        for (const one of buttons) one.disabled = tools.length === 0;
      },
    };
  }
  const [shown, writing] = [group("all shown"), group("all that write")];
  return {
    element: h("div", { class: "bulk", role: "group", "aria-label": "Bulk switches" }, shown.element, writing.element),
    /** @param {Match[]} matches */
    update(matches) {
      found = matches;
      const tools = matches.flatMap(({ server, tools }) => (server.off ? [] : tools.filter((tool) => !tool.gone).map((tool) => /** @type {[Server, Tool]} */ ([server, tool]))));
      const writers = tools.filter(([, tool]) => !tool.readOnly);
      shown.update(tools, tools.length === 0 ? "No tools to switch" : `Switch the ${count(tools.length, "tool")} shown`);
      writing.update(writers, writers.length === 0 ? "None is known to write" : `Switch the ${number(writers.length)} that ${writers.length === 1 ? "writes" : "write"}`);
    },
  };
}
