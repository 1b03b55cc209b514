import { h } from "./dom.js";
import { icon } from "./icons.js";
import { sayFailed } from "./status.js";

/** @import {Child} from "./dom.js" */
/** @import {IconName} from "./icons.js" */

/**
 * A button that is busy while its action runs, and reports the action's failure.
 * @param {Child} label
 * @param {() => unknown} action
 * @param {string} [kind] more classes
 */
export function button(label, action, kind = "") {
  const element = h("button", { type: "button", class: `button ${kind}` }, label);
  element.addEventListener("click", () => whileBusy(element, action));
  return element;
}

/**
 * Unlike disabling the element, this lets it keep the focus.
 * @param {HTMLElement} element
 * @param {() => unknown} action
 */
export async function whileBusy(element, action) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    sayFailed(error);
  } finally {
    element.ariaBusy = null;
  }
}

/**
 * A switch that does not move by itself: whoever made it sets ariaChecked.
 * @param {string} label
 * @param {(on: boolean) => unknown} onAsk
 */
export function toggle(label, onAsk) {
  const element = h("button", { type: "button", class: "switch", role: "switch", "aria-checked": false, "aria-label": label });
  element.addEventListener("click", () => whileBusy(element, () => onAsk(element.ariaChecked !== "true")));
  return element;
}

/**
 * A row of buttons of which one is pressed.
 * @template {string} Value
 * @param {string} label
 * @param {Record<Value, string>} choices
 * @param {NoInfer<Value>} initial
 * @param {(value: Value) => void} onChoose
 */
export function segments(label, choices, initial, onChoose) {
  const values = /** @type {Value[]} */ (Object.keys(choices));
  /** @param {Value} chosen */
  const choose = (chosen) => {
    values.forEach((value, i) => (buttons[i].ariaPressed = String(value === chosen)));
    onChoose(chosen);
  };
  const buttons = values.map((value) => h("button", { type: "button", "aria-pressed": value === initial, onclick: () => choose(value) }, choices[value]));
  return Object.assign(h("div", { class: "segments", role: "group", "aria-label": label }, buttons), { choose });
}

/**
 * @param {string} label
 * @param {string[][]} choices each a value and its text
 * @param {string} initial
 * @param {(value: string) => void} [onChoose]
 */
export function select(label, choices, initial, onChoose) {
  const element = h("select", { "aria-label": label }, choices.map(([value, text]) => h("option", { value, selected: value === initial }, text)));
  element.addEventListener("change", () => onChoose?.(element.value));
  return element;
}

/** @type {(text: Child, tone?: string, title?: string) => HTMLElement} */
export const badge = (text, tone = "", title) => h("span", { class: `badge ${tone}`, title }, text);

/** @type {(tone: "bad" | "warn" | "info", ...content: Child[]) => HTMLElement} */
export const notice = (tone, ...content) => h("div", `notice ${tone}`, ...content);

/** @type {(name: IconName, title: string, ...content: Child[]) => HTMLElement} */
export const empty = (name, title, ...content) => h("div", "empty", h("span", "empty-mark", icon(name)), h("h2", "", title), ...content);

/** @type {(label: string, value: Child, note?: Child) => HTMLElement} */
export const stat = (label, value, note) => h("div", "stat", h("div", "stat-label", label), h("div", "stat-value", value), h("div", "stat-note", note));

/** @type {(title: Child, lead: Child, ...actions: Child[]) => HTMLElement} */
export const heading = (title, lead, ...actions) => h("header", "heading", h("div", "", h("h1", "", title), h("p", "muted", lead)), h("div", "actions", ...actions));

/** @type {(title: string, actions: Child, ...content: Child[]) => HTMLElement} */
export const panel = (title, actions, ...content) => h("section", "card", h("header", "card-head", h("h2", "", title), h("div", "actions", actions)), ...content);

/** Monospace text that can be scrolled by keyboard. @type {(text: string, kind?: string) => HTMLElement} */
export const code = (text, kind = "") => h("pre", { class: `code ${kind}`, tabindex: 0 }, text);

/** @type {(label: string, control: HTMLElement) => HTMLElement} */
export const labelled = (label, control) => h("label", "field", h("span", "field-name", label), control);

/** @type {(text: string) => HTMLElement} */
export const running = (text) => h("p", { class: "running", role: "status" }, h("span", "spinner"), text);

/**
 * @param {[text: string, kind?: string][]} columns
 * @param {HTMLElement} body
 */
export const table = (columns, body) => h("div", "table-scroll", h("table", "", h("thead", "", h("tr", "", columns.map(([text, kind]) => h("th", { class: kind, scope: "col" }, text)))), body));

/** Keeps a double click, or an Enter that is held down, from doing a thing twice. */
export function ignoreRepeats() {
  /** @param {Event} event */
  const ignore = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  /** @type {(event: Event, selector: string) => boolean} */
  const isOn = (event, selector) => event.target instanceof Element && !!event.target.closest(selector);
  addEventListener("click", (event) => event.detail > 1 && isOn(event, ".button") && ignore(event), { capture: true });
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && isOn(event, "button, input") && ignore(event), { capture: true });
}
