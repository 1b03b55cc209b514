import { addressOf } from "./lib/address.js";
import { Feed } from "./lib/api.js";
import { badge, code, empty, heading, notice } from "./lib/controls.js";
import { fill, h, redrawer } from "./lib/dom.js";
import { count } from "./lib/format.js";
import { LazyList } from "./lib/lazy.js";

/** @typedef {NonNullable<ScriptFolder["scripts"]>[number]} Script */

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, { tenant, signal }) {
  const nothing = h("div");
  /** @type {LazyList<ScriptFolder>} */
  const cards = new LazyList({ kind: "stack", first: 10, step: 20, onScroll: true, key: keyOf, make: folderCard });
  const feed = new Feed("scripts", { query: { tenant }, signal }, (/** @type {ScriptFolder[]} */ folders) => {
    cards.show(folders);
    fill(nothing, folders.length === 0 && empty("scripts", "No folder of saved scripts",
      h("p", "", tenant ? `Add one to the configuration file, and to the tools of ${tenant}.` : "Add one to the configuration file. A run's page can then save its script there."),
      code("mcpServers:\n  team: {scripts: ./scripts}")));
  });
  await feed.load();
  fill(root, heading("Scripts", "Saved scripts, which agents find by search and call like any tool."), nothing, cards.element);
  feed.follow(3000);
}

/** @param {ScriptFolder} folder */
const keyOf = ({ tenant = "", server }) => `${tenant}/${server}`;

/** @param {ScriptFolder} first */
function folderCard(first) {
  const [head, notes] = [h("header", "card-head"), h("div", "card-body stack")];
  const [drawHead, drawNotes] = [head, notes].map(redrawer);
  /** @type {LazyList<Script>} */
  const rows = new LazyList({ kind: "rows", first: 50, step: 200, key: ({ name }) => name, make: ({ name }) => scriptRow(first.server, name) });
  /** @param {ScriptFolder} latest */
  const update = ({ server, tenant, folder, off, problems = [], scripts = [] }) => {
    drawHead([folder, off], () => [h("h2", "actions", server, tenant && badge(`of ${tenant}`), off && badge("Off", "warn")), h("code", "muted", folder)]);
    drawNotes([problems, scripts.length === 0], () => [
      problems.map((problem) => notice("bad", problem)),
      scripts.length + problems.length === 0 && h("p", "muted", "No script here yet. The page of one of the ", h("a", { href: addressOf("runs") }, "runs"), " can save its script as a tool."),
    ]);
    rows.show(scripts);
  };
  return { element: h("div", { class: "card", "data-folder": keyOf(first) }, head, notes, rows.element), update };
}

/** @type {(server: string, name: string) => {element: HTMLElement, update: (script: Script) => void}} */
function scriptRow(server, name) {
  const [summary, body] = [h("summary"), h("div", "card-body stack")];
  const [drawSummary, drawBody] = [summary, body].map(redrawer);
  /** @param {Script} script */
  const update = ({ file, description, source, off, problems = [] }) => {
    drawSummary([description, off, problems.length], () => [h("span", "row-name", h("code", "", `${server}/${name}`), h("span", "muted", description)),
      off && badge("Off", "warn"), problems.length > 0 && badge(count(problems.length, "problem"), "bad")]);
    drawBody([file, source, problems], () => [problems.map((problem) => notice("bad", h("p", "text", h("code", "", file), " ", problem))),
      h("div", "field", h("code", "field-name", file), code(source))]);
  };
  return { element: h("div", { "data-script": name }, h("details", "", summary, body)), update };
}
