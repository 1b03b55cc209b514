import { post } from "../lib/api.js";
import { copyButton } from "../lib/clipboard.js";
import { button, code, empty, heading, notice, segments } from "../lib/controls.js";
import { fill, h, redrawer } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { LazyList } from "../lib/lazy.js";
import { say } from "../lib/status.js";
import { bulkSwitches } from "./bulk.js";
import { serverCard } from "./card.js";
import { Filter, states } from "./filter.js";
import { verdictOf } from "./health.js";
import { Model } from "./model.js";
import { explainer, overview } from "./overview.js";
import { summarise } from "./summary.js";

/** @import {Match} from "./filter.js" */

const poll = 1500;

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, visit) {
  const header = overview(visit);
  const model = new Model(visit, () => {
    header.update(model.view.servers);
    draw();
  });
  let filter = new Filter("", "all");
  /** Whether each server was off when the page first saw it. A card keeps its place until Refresh. @type {Map<string, boolean>} */
  const wasOff = new Map();
  /** Which tool lists the person has folded or unfolded. @type {Map<string, boolean>} */
  const unfolded = new Map();

  /** @type {() => LazyList<Match>} */
  const cards = () => new LazyList({ kind: "stack", first: 6, step: 12, onScroll: true, key: ({ server }) => server.key,
    make: ({ server }) => serverCard(model, server, () => filter, unfolded) });
  const [onCards, offCards] = [cards(), cards()];
  const offTitle = h("summary");
  const offSection = h("details", { class: "off-section", hidden: true }, offTitle, offCards.element);
  const [warnings, nothing] = [h("div", "stack warnings"), h("div", { role: "status" })];
  const [drawWarnings, drawNothing] = [redrawer(warnings), redrawer(nothing)];
  const bulk = bulkSwitches(model);
  const search = h("input", { type: "search", placeholder: "Search servers and tools", "aria-label": "Search servers and tools", autocomplete: "off", spellcheck: "false",
    oninput: () => refilter(filter.state) });
  const stateFilter = segments("State", states, "all", refilter);

  /** @param {import("./filter.js").State} state */
  function refilter(state) {
    filter = new Filter(search.value, state);
    offSection.open = filter.text !== "" || state !== "all";
    onCards.rewind();
    offCards.rewind();
    draw();
  }

  function draw() {
    const { servers, stale, unmatched, beside } = model.view;
    for (const server of servers) if (!wasOff.has(server.key)) wasOff.set(server.key, !!server.off);
    const { matches, hidden } = filter.apply(servers);
    const [on, off] = [false, true].map((state) => matches.filter(({ server }) => wasOff.get(server.key) === state));
    onCards.show(on);
    offCards.show(off);
    offSection.hidden = off.length === 0;
    fill(offTitle, "Servers that are off ", h("span", "count", number(off.length)));
    bulk.update(matches);
    drawWarnings([stale, unmatched, beside], () => [
      stale && notice("bad", h("strong", "", "The configuration file has a mistake, so the last good one stays in force."), code(stale)),
      unmatched && notice("warn", h("strong", "", "Some settings have no effect."), code(unmatched.join("\n"))),
      beside && h("p", "muted", "Agents run their own codemode processes. Switches reach them all, but the states below are those of the console's own connections."),
    ]);
    drawNothing(on.length > 0 || [filter.text, filter.state, off.length, hidden, servers.length], () => on.length === 0 && explainNothing(off.length, hidden));
  }

  /** @type {(inOffSection: number, hidden: ReturnType<Filter["apply"]>["hidden"]) => HTMLElement | false} */
  function explainNothing(inOffSection, hidden) {
    const { servers } = model.view;
    if (servers.length === 0) {
      return empty("servers", "No servers yet", h("p", "", "Run ", h("code", "", "codemode import"), " to take over those of your MCP client, or add them under ", h("code", "", "mcpServers"), " in the configuration file."));
    }
    if (inOffSection > 0) return filter.text !== "" && notice("info", `“${filter.text}” is there, but only in servers that are switched off.`);
    const all = hidden.servers + hidden.tools;
    if (all === 0) {
      const unknown = servers.filter((server) => !server.listed).length;
      return empty("search", "No such server or tool", h("p", "", `Nothing matches “${filter.text}”, on or off.`, unknown > 0 && ` The tools of ${count(unknown, "server")} are not known yet.`));
    }
    const things = [hidden.servers > 0 && count(hidden.servers, "server"), hidden.tools > 0 && count(hidden.tools, "tool")].filter(Boolean).join(" and ");
    const title = filter.text === "" ? (filter.state === "writes" ? "No tool writes" : `Nothing is ${states[filter.state].toLowerCase()}`) : hidden.off === all ? "There, but switched off" : "There, but filtered out";
    return empty("search", title, h("p", "", `The filter “${states[filter.state]}” hides ${things}.`), button("Show all states", () => (stateFilter.choose("all"), search.focus())));
  }

  async function refresh() {
    say("info", "Checking the servers…");
    await post("refresh", { query: model.query });
    const { stale } = await model.feed.load();
    wasOff.clear();
    header.update(model.view.servers);
    filter = new Filter(search.value, filter.state);
    draw();
    const { tone, text, of } = verdictOf(model.view.servers);
    if (stale) say("warn", "Not applied: the configuration file has a mistake.");
    else say(tone, `The configuration is up to date. Of ${of}: ${text}.`);
  }

  await model.feed.load();
  const { tenant, session } = visit;
  const lead = !session.hasTenants ? "What the agent can use, and what that costs."
    : tenant ? `What ${tenant} can use. A setting holds for all tenants, unless the server is its own.` : "The top-level servers. A setting here holds for every tenant.";
  fill(root,
    heading("Servers", lead, button([icon("refresh"), "Refresh"], refresh), copyButton(() => summarise(model.view, visit))),
    warnings, header.element, explainer(),
    h("div", "finder", h("div", "toolbar", h("div", "search", icon("search"), search, h("kbd", { "aria-hidden": true }, "/")), stateFilter), bulk.element),
    nothing, onCards.element, offSection);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || /** @type {Element} */ (event.target).closest("input, select, dialog")) return;
    event.preventDefault();
    search.focus();
  }, { signal: visit.signal });
  model.feed.follow(poll);
}
