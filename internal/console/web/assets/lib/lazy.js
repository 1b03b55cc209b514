import { arrange, h } from "./dom.js";
import { number } from "./format.js";

/**
 * A long list of which only the beginning is in the page. An item that stays keeps its element.
 * @template Item
 */
export class LazyList {
  /** @type {Item[]} */
  #items = [];
  /** @type {Map<string, {element: HTMLElement, update?: (item: Item) => void}>} */
  #views = new Map();

  /**
   * @param {object} options
   * @param {string} options.kind the list's class
   * @param {HTMLElement} [options.list] holds the items in place of a list of its own
   * @param {number} options.first how many items to show at first
   * @param {number} options.step how many to add at a time
   * @param {(item: Item, index: number) => string} options.key
   * @param {(item: Item) => {element: HTMLElement, update?: (item: Item) => void}} options.make
   * @param {boolean} [options.onScroll] adds items as the end comes into view
   */
  constructor(options) {
    this.options = options;
    this.limit = options.first;
    this.list = options.list ?? h("div", { class: options.kind, role: "list" });
    this.more = h("button", { type: "button", class: "more", hidden: true, onclick: () => this.#grow() });
    this.element = h("div", "", this.list, this.more);
    if (options.onScroll) this.observer = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && this.#grow(), { rootMargin: "400px" });
  }

  #grow() {
    this.limit += this.options.step;
    this.show(this.#items);
  }

  /** Goes back to the first few, at the next show. */
  rewind() {
    this.limit = this.options.first;
  }

  /** @param {Item[]} items */
  show(items) {
    const previous = this.#views;
    [this.#items, this.#views] = [items, new Map()];
    arrange(this.list, items.slice(0, this.limit).map((item, index) => {
      const key = this.options.key(item, index);
      const view = previous.get(key) ?? this.options.make(item);
      this.#views.set(key, view);
      if (!this.options.list) view.element.role = "listitem";
      view.update?.(item);
      return view.element;
    }));
    const rest = items.length - this.limit;
    this.more.hidden = rest <= 0;
    this.more.textContent = rest > 0 ? `Show more (${number(rest)} left)` : "";
    // Observing anew reports an end that is still in view.
    this.observer?.disconnect();
    if (rest > 0) this.observer?.observe(this.more);
  }
}
