// Formatted shows all that Raw does: every key, digit and character, in their order.
import { code } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { indent } from "../lib/json.js";
import { LazyList } from "../lib/lazy.js";
import { isMonospace } from "./layout.js";
import { linkify } from "./links.js";
import { markdown } from "./markdown.js";
import { membersOf, typeOf } from "./members.js";
import { reasoningKey, sourcesKey, takeApart } from "./parts.js";

/** @param {string} text */
const setText = (text) => (isMonospace(text) ? code(text) : markdown(text));

/** @type {(title: string, text: string) => HTMLElement} */
const reasoningView = (title, text) => h("details", { class: "reasoning", open: true }, h("summary", "", title), setText(text));

/** A string keeps its quotes where it could be taken for another value. @param {string} json */
function valueView(json) {
  if (/^[[{]/.test(json) && json.length > 2) return code(indent(json));
  const text = json[0] === '"' ? JSON.parse(json) : "";
  if (text.trim().includes("\n") && isMonospace(text)) return code(text);
  return text === "" || /^\s|[ \t]$/.test(text) || typeOf(text) ? h("code", "literal", json) : h("span", "text", linkify(text));
}

/** @type {(members: import("./members.js").Member[], view?: typeof valueView) => HTMLElement} */
const fields = (members, view = valueView) => h("dl", "fields", members.map(([key, json]) => [h("dt", "", key || '""'), h("dd", "", view(json))]));

/** @param {string} json */
const itemView = (json) => (/^\{\s*"/.test(json) ? fields(membersOf(json)) : valueView(json));

/** @param {string} json an array */
function itemsView(json) {
  /** @type {LazyList<import("./members.js").Member>} */
  const items = new LazyList({ kind: "records", first: 20, step: 100, key: (_, i) => String(i), make: ([, item]) => ({ element: h("div", "", itemView(item)) }) });
  items.show(membersOf(json));
  return items.element;
}

/** The strings of an object are prose if it has one member, or reasoning or sources. @param {string} json */
function objectView(json) {
  const members = membersOf(json);
  const apart = members.map(([key, value]) => (reasoningKey.test(key) && /^"[^"]/.test(value) ? reasoningView(key, JSON.parse(value))
    : sourcesKey.test(key) && /^\[\s*[^\s\]]/.test(value) && h("section", "sources", h("h3", "", key), itemsView(value))));
  if (members.length > 1 && !apart.some(Boolean)) return fields(members);
  /** @param {string} value */
  const prose = (value) => (/^"[^\s\\].*\s/.test(value) && !typeOf(JSON.parse(value)) ? setText(JSON.parse(value)) : valueView(value));
  return members.map((member, i) => apart[i] || fields([member], prose));
}

/** @param {string} text */
function textView(text) {
  const { tag, reasoning, rest, sources } = takeApart(text);
  return [tag && reasoningView(tag, reasoning), rest.trim() && setText(rest), sources && h("section", "sources", markdown(sources))];
}

/**
 * Sets a tool's answer for a person: as prose, as fields, or as monospace text.
 * @param {string} text JSON, or any other text
 */
export function present(text) {
  if (!typeOf(text)) return textView(text);
  if (/^\s*\{\s*"/.test(text)) return objectView(text);
  return /^\s*\[\s*\{/.test(text) ? itemsView(text) : code(indent(text));
}

/**
 * Sets an answer that came with images or sounds. It is a list of blocks, in which a note stands for each of those.
 * @param {string} text
 */
export function presentBlocks(text) {
  const blocks = typeOf(text) === "array" ? membersOf(text).map(([, block]) => block) : [text];
  return blocks.map((block) => (typeOf(block) === "string" ? JSON.parse(block) : block)).filter((block) => !/^\[\w+ \d+, attached\]$/.test(block)).flatMap(present);
}
