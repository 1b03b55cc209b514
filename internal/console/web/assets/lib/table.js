import { table } from "./controls.js";
import { h, redrawer } from "./dom.js";
import { LazyList } from "./lazy.js";

/**
 * A table that may be long, and that redraws only the rows that have changed. The caller finds a
 * place for its search field.
 * @template Item
 * @param {object} options
 * @param {Parameters<typeof table>[0]} options.columns
 * @param {string} options.kind what a row is, such as "key"
 * @param {(item: Item) => string} options.key
 * @param {(item: Item) => import("./dom.js").Child} options.cells
 * @param {(item: Item) => (string | undefined)[]} options.words what the search looks in
 * @param {HTMLElement} options.nothing shown in place of an empty table
 */
export function liveTable({ columns, kind, key, cells, words, nothing }) {
  const body = h("tbody");
  /** @param {Item} first */
  function make(first) {
    const element = h("tr", { [`data-${kind}`]: key(first) });
    const draw = redrawer(element);
    return { element, update: (/** @type {Item} */ item) => draw(item, () => cells(item)) };
  }
  const rows = new LazyList({ kind: "", list: body, first: 25, step: 200, key, make });
  const filled = h("div", "", table(columns, body), rows.more);
  const noMatch = h("p", { class: "card-body muted", role: "status" }, `No ${kind} matches.`);
  const search = h("input", { type: "search", class: "small", placeholder: `Find a ${kind}`, "aria-label": `Find a ${kind}`, oninput: () => show(all) });
  /** @type {Item[]} */
  let all = [];

  /** @param {Item[]} items */
  function show(items) {
    all = items;
    const wanted = search.value.trim().toLowerCase();
    const found = items.filter((item) => words(item).join(" ").toLowerCase().includes(wanted));
    rows.show(found);
    filled.hidden = found.length === 0;
    noMatch.hidden = found.length > 0 || items.length === 0;
    nothing.hidden = items.length > 0;
    search.hidden = items.length < 2 && !wanted;
  }
  return { element: h("div", "", filled, noMatch, nothing), search, show };
}
