// The Markdown that tools and skills commonly write. HTML in it stays text, and images stay links.
// Every repetition in these patterns is bounded, so hostile text costs linear time.
import { code } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { link, linkify } from "./links.js";

const spans = /(`[^`\n]{1,500}`|\*\*[^*\n]{1,500}\*\*|(?<![\w*])\*[^*\s][^*\n]{0,200}\*(?![\w*])|!?\[[^[\]\n]{1,300}\]\([^()\s]{1,2000}\))/;
const fence = /^ {0,8}(```|~~~)/;
const title = /^#{1,6} /;
const item = /^ {0,12}(?:[-*+]|(\d{1,9})[.)]) /;
const quote = /^> ?/;
const rule = /^(?:-{3,80}|\*{3,80})$/;
const tableRule = /^\|[-|: ]{3,2000}$/;

/** @type {(text: string) => (HTMLElement | string)[]} */
export function inline(text) {
  return text.split(spans).flatMap((part, i) => {
    if (i % 2 === 0) return linkify(part);
    if (part.startsWith("`")) return h("code", "", part.slice(1, -1));
    if (part.startsWith("**")) return h("strong", "", inline(part.slice(2, -2)));
    if (part.startsWith("*")) return h("em", "", linkify(part.slice(1, -1)));
    const middle = part.indexOf("](");
    return link(part.slice(middle + 2, -1), part.slice(part.indexOf("[") + 1, middle)) ?? part;
  });
}

/** @type {(line: string, tag: "th" | "td") => HTMLElement} */
const tableRow = (line, tag) => h("tr", "", line.trim().replace(/^\||\|$/g, "").split("|").map((cell) => h(tag, "", inline(cell.trim()))));

/** @param {string} text */
export function markdown(text) {
  const lines = text.split(/\r?\n/);
  const root = h("div", "prose");
  let at = 0;
  /** Takes the lines from here on that pass a test. @param {(line: string) => boolean} test */
  const take = (test) => {
    const from = at;
    while (at < lines.length && test(lines[at])) at++;
    return lines.slice(from, at);
  };
  /** @param {string} line */
  const isPlain = (line) => line.trim() !== "" && ![fence, title, item, quote, rule].some((pattern) => pattern.test(line));

  function list() {
    const start = item.exec(lines[at])?.[1];
    const element = start ? h("ol", { start }) : h("ul");
    while (item.test(lines[at] ?? "") && !item.exec(lines[at])?.[1] === !start) {
      const first = lines[at++];
      const rest = take((line) => line.startsWith(" ") && isPlain(line));
      element.append(h("li", first.startsWith("  ") ? "nested" : "", inline([first.replace(item, ""), ...rest].join(" "))));
    }
    return element;
  }

  function block() {
    if (item.test(lines[at])) return list();
    if (quote.test(lines[at])) return h("blockquote", "", inline(take((line) => quote.test(line)).map((line) => line.replace(quote, "")).join("\n")));
    const line = lines[at++];
    if (title.test(line)) return h(line.startsWith("###") ? "h4" : "h3", "", inline(line.replace(title, "")));
    if (rule.test(line)) return h("hr");
    if (fence.test(line)) {
      const inside = take((next) => !fence.test(next));
      at++;
      return code(inside.join("\n"));
    }
    if (line.startsWith("|") && tableRule.test(lines[at] ?? "")) {
      at++;
      return h("div", "table-scroll", h("table", "", tableRow(line, "th"), take((next) => next.startsWith("|")).map((row) => tableRow(row, "td"))));
    }
    return h("p", "", inline([line, ...take(isPlain)].join("\n")));
  }

  while ((take((line) => line.trim() === ""), at < lines.length)) root.append(block());
  return root;
}
