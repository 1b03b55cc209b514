import { h } from "../lib/dom.js";

/**
 * The only place where others' text becomes a link, and only for http and https.
 * @param {string} address
 * @param {import("../lib/dom.js").Child} [label]
 * @param {string} [kind] its class
 * @returns {HTMLElement | undefined}
 */
export function link(address, label = address, kind) {
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) return undefined;
  const { href } = new URL(address);
  return h("a", { href, class: kind, title: href, target: "_blank", rel: "noopener noreferrer" }, label);
}

/**
 * Returns a text with its URLs as links.
 * @param {string} text
 */
export function linkify(text) {
  return text.split(/(https?:\/\/[^\s<>"`]{0,2000}[^\s<>"'`.,;:!?)\]}*])/i).map((part, i) => (i % 2 && link(part)) || part);
}
