import { table } from "./controls.js";
import { h, redrawer } from "./dom.js";
import { LazyList } from "./lazy.js";

/**
 * A table that may be long, and that redraws only the rows that have changed.
 * @template Item
 * @param {Parameters<typeof table>[0]} columns
 * @param {string} kind what a row is, for its data attribute
 * @param {(item: Item) => string} key
 * @param {(item: Item) => import("./dom.js").Child} cells
 * @param {HTMLElement} nothing shown in place of an empty table
 */
export function liveTable(columns, kind, key, cells, nothing) {
  const body = h("tbody");
  /** @type {LazyList<Item>} */
  const rows = new LazyList({ kind: "", list: body, first: 50, step: 200, key, make: (first) => {
    const element = h("tr", { [`data-${kind}`]: key(first) });
    const draw = redrawer(element);
    return { element, update: (item) => draw(item, () => cells(item)) };
  } });
  const filled = h("div", "", table(columns, body), rows.more);
  /** @param {Item[]} items */
  const show = (items) => {
    rows.show(items);
    [filled.hidden, nothing.hidden] = [items.length === 0, items.length > 0];
  };
  return { element: h("div", "", filled, nothing), show };
}
