import { labelled } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { save, work } from "./work.js";

/** @import {Child} from "../lib/dom.js" */

/**
 * Gives a field what was last typed into it.
 * @template {HTMLInputElement | HTMLTextAreaElement} Field
 * @param {Field} field
 */
function kept(field) {
  field.value = work.fields[field.name] ?? "";
  field.addEventListener("input", () => {
    work.fields[field.name] = field.value;
    save();
  });
  return field;
}

/**
 * A form that Ctrl+Enter sends too. It sends nothing while its button is busy.
 * @type {(label: string, send: () => unknown, ...fields: Child[]) => {element: HTMLElement, submit: HTMLElement}}
 */
function form(label, send, ...fields) {
  const submit = h("button", "button primary", label);
  const element = h("form", "stack", ...fields, h("div", "spread", h("span", "muted shortcut", h("kbd", "", "Ctrl"), " ", h("kbd", "", "Enter")), submit));
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    if (submit.ariaBusy !== "true") send();
  });
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!event.repeat) element.requestSubmit();
  });
  return { element, submit };
}

/** @param {(body: object) => unknown} send */
export function searchForm(send) {
  const [query, server, skill] = ["query", "server", "skill"].map((name) => kept(h("input", { name, autocomplete: "off", spellcheck: "false" })));
  query.placeholder = "What do you want to do?";
  const limit = kept(h("input", { name: "limit", type: "number", min: 1, max: 10_000 }));
  const script = kept(h("textarea", { name: "filter", class: "mono", rows: 1, spellcheck: "false" }));
  const open = [server, skill, limit, script].some(({ value }) => value);
  return form("Search", () => send({ query: query.value, server: server.value, skill: skill.value, limit: Math.trunc(Number(limit.value)), code: script.value }),
    labelled("query", query),
    h("details", { open }, h("summary", "muted", "Other arguments"),
      h("div", "stack others", h("div", "columns", labelled("server", server), labelled("skill", skill), labelled("limit", limit)), labelled("code", script))));
}

/** @param {(code: string) => unknown} send */
export function executeForm(send) {
  const script = kept(h("textarea", { name: "code", class: "mono editor", rows: 8, spellcheck: "false", autocapitalize: "off", required: true,
    placeholder: "const items = await server.tool({ … });\nreturn items.length;" }));
  return form("Execute", () => send(script.value), labelled("code", script));
}
