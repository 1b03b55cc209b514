import { post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { link, linkify } from "./links.js";

/** @import {Leaf} from "../lib/dom.js" */

/** @type {(node: ProseNode, inLink: boolean) => Leaf[]} */
function draw({ tag, text = "", href, children = [] }, inLink) {
  if (!tag) return inLink ? [text] : linkify(text);
  const inner = children.flatMap((child) => draw(child, inLink || tag === "a"));
  switch (tag) {
    case "a":
      return [link(href ?? "", inner) ?? h("span", "", inner, ` (${href})`)];
    case "mark":
    case "marker":
      return [h("span", tag, inner)];
    case "hr":
      return [h("div", "rule", h("span", "mark", inner))];
    case "pre":
      return [h("pre", { class: "code", tabindex: 0 }, inner)];
    case "table":
      return [h("div", "table-scroll", h("table", "", inner))];
  }
  return [h(tag, "", inner)];
}

/**
 * Sets a text that may be Markdown. It shows as it is until codemode has parsed it, or if that fails.
 * @param {string} text
 */
export function markdown(text) {
  const root = h("div", { class: "prose", "aria-busy": true }, h("p", "", linkify(text)));
  post("markdown", { body: { text } })
    .then((/** @type {ProseNode[] | null} */ blocks) => fill(root, blocks?.flatMap((block) => draw(block, false))), () => {})
    .finally(() => (root.ariaBusy = null));
  return root;
}
