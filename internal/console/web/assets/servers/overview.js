import { Feed } from "../lib/api.js";
import { stat } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { verdictOf } from "./health.js";
import { countsOf } from "./words.js";

/**
 * The counts at the top of the page. The tokens arrive later than the rest, into room of their own.
 * @param {Visit} visit
 */
export function overview({ tenant, signal }) {
  const counts = h("div", "contents");
  const tokens = h("div", "contents", tokenStat());
  const feed = new Feed("tokens", { query: { tenant }, signal }, (counted) => fill(tokens, tokenStat(counted)));
  return {
    element: h("section", { class: "card stats overview", "aria-label": "Overview" }, counts, tokens),
    /** @param {Server[]} servers */
    update(servers) {
      const { on, off, tools, toolsOff } = countsOf(servers);
      const { tone, text } = verdictOf(servers);
      fill(counts,
        stat("Servers on", number(on), h("span", tone === "bad" ? "bad-text" : "", text)),
        stat("Tools on", number(tools), toolsOff > 0 ? `${number(toolsOff)} off` : "none off"),
        stat("Servers off", number(off), `of ${number(on + off)}`));
      feed.load().catch(() => {}); // the next change tries again, and the shell reports an outage
    },
  };
}

/** @param {{alwaysOn: number, toolSearch: number, flat: number}} [counted] */
function tokenStat(counted) {
  if (!counted) return stat("Always-on tokens", "…", "counting");
  const { alwaysOn, toolSearch, flat } = counted;
  return stat("Always-on tokens", [number(alwaysOn), h("small", "", ` against ${number(toolSearch)} with tool search`)], `and ${number(flat)} as a flat list`);
}

const explainerKey = "codemode.explainer";

export function explainer() {
  /** @type {(title: string, ...text: import("../lib/dom.js").Child[]) => HTMLElement} */
  const point = (title, ...text) => h("p", "", h("strong", "", title), ...text);
  const element = h("details", { class: "explainer", open: localStorage.getItem(explainerKey) !== "closed" },
    h("summary", "", "How this works"),
    h("div", "points",
      point("Two tools", "The agent sees only ", h("code", "", "search"), " and ", h("code", "", "execute"), ", and reaches everything below through them."),
      point("Switches", "What is off does not exist for the agent, within a second. What the file disables stays off."),
      point("Budgets", "A run may return as many tokens as the largest budget among the tools it called. Longer results are cut.")));
  element.addEventListener("toggle", () => localStorage.setItem(explainerKey, element.open ? "open" : "closed"));
  return element;
}
