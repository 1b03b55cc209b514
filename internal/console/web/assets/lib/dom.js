// Every element is made here, and a string only ever becomes a text node.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Props */

/**
 * Makes an element. A string for props is its class; functions are listeners, as in `onclick`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Props | string} [props]
 * @param {Child[]} children
 */
export function h(tag, props = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof props === "string" ? { class: props || undefined } : props)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && value !== undefined) element.setAttribute(name, String(value));
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * Replaces an element's children. Those that are false, null, undefined or empty are left out.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(2)) {
    if (child || child === 0) element.append(typeof child === "number" ? String(child) : child);
  }
}

/**
 * Gives an element these children without moving those already in place, which keeps the focus.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * Returns a function that refills an element only when its inputs differ from the last time, so that
 * a poll costs nobody their focus or their selection.
 * @param {Element} element
 * @returns {(inputs: unknown, render: () => Child) => void}
 */
export function redrawer(element) {
  let drawn = "";
  return (inputs, render) => {
    const next = JSON.stringify([inputs]);
    if (next !== drawn) fill(element, render());
    drawn = next;
  };
}

/** An id for aria-labelledby and its like. */
export const newID = () => "id" + Math.random().toString(36).slice(2);
