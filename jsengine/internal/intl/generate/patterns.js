/** @typedef {{type: string, text?: string, width?: number, words?: string[]}} Field */

/** The distinct patterns of one locale. Tables refer to them by their place. */
export class Patterns {
  /** @type {Field[][]} */
  list = [];
  /** @type {Map<string, number>} */
  #places = new Map();

  /** @param {Field[]} pattern */
  add(pattern) {
    const key = JSON.stringify(pattern);
    const place = this.#places.get(key) ?? this.list.push(pattern) - 1;
    this.#places.set(key, place);
    return place;
  }
}

/** @type {(count: number) => number[]} */
export const range = (count) => Array.from({ length: count }, (_, i) => i);

/**
 * Every way to give each option one of its values. The last option changes fastest.
 * @param {Record<string, unknown[]>} choices
 * @returns {any[]}
 */
export const combinations = (choices) =>
  Object.entries(choices).reduce(
    (all, [name, values]) => all.flatMap((options) => values.map((value) => ({ ...options, [name]: value }))),
    [{}],
  );
