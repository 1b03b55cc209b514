import { code } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { indent, isRecord } from "../lib/json.js";
import { LazyList } from "../lib/lazy.js";
import { link, linkify } from "./links.js";
import { inline, markdown } from "./markdown.js";
import { takeApart } from "./parts.js";

/** Diffs, logs, code and columns lose their meaning when they are set as prose. @param {string} text */
function isMonospace(text) {
  if (/^(diff --git |@@ -\d|--- a\/)/m.test(text) && !text.includes("```")) return true;
  if (/^(#{1,6} |```)|\]\(https?:|\*\*\w/m.test(text)) return false;
  const lines = text.trim().split("\n");
  const laidOut = lines.filter((line) => /^(\t| {2,20}[^-* ]|[[{<]|\d{4}-\d\d-\d\d|\d\d:\d\d)|[{};]$|\S {3}/.test(line));
  return laidOut.length * 3 > lines.length;
}

/** @param {unknown} value */
function fieldValue(value) {
  if (typeof value === "string") return value.includes("\n") && isMonospace(value) ? code(value) : h("span", "text", linkify(value));
  const json = JSON.stringify(value);
  return (isRecord(value) || Array.isArray(value)) && json.length > 2 ? code(indent(json)) : h("code", "literal", json);
}

/** @param {Record<string, unknown>} record */
const fields = (record) => h("dl", "fields", Object.entries(record).map(([name, value]) => [h("dt", "", name), h("dd", "", fieldValue(value))]));

/** @param {unknown} value */
function body(value) {
  if (typeof value === "string") return isMonospace(value) ? code(value) : markdown(value);
  if (isRecord(value) && Object.keys(value).length > 0) return fields(value);
  if (!Array.isArray(value) || value.length === 0 || !value.every(isRecord)) return code(indent(JSON.stringify(value)));
  const records = new LazyList({ kind: "records", first: 20, step: 100, key: (_, i) => String(i), make: (record) => ({ element: h("div", "", fields(record)) }) });
  records.show(value);
  return records.element;
}

/** @param {unknown} source */
function sourceOf(source) {
  if (typeof source === "string") return inline(source);
  const address = isRecord(source) && (source.url ?? source.link ?? source.uri);
  return (typeof address === "string" && isRecord(source) && link(address, String(source.title ?? source.name ?? address))) || fieldValue(source);
}

/**
 * Sets a tool's value for a person: as prose, as fields, or as monospace text.
 * @param {unknown} value
 */
export function present(value) {
  const { rest, reasoning, sources } = takeApart(value);
  return [
    reasoning && h("details", "reasoning", h("summary", "", "Reasoning"), markdown(reasoning)),
    body(rest),
    sources && h("section", "sources", h("h3", "", "Sources"), h("ol", "", sources.map((source) => h("li", "", sourceOf(source))))),
  ];
}
