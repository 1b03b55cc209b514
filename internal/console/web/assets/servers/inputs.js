// The controls for single values. Each takes the JSON that it is to start with, and returns nothing
// if it could not give exactly that value back.
import { toggle } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { membersOf, typeOf } from "../result/members.js";

/** @import {Kind} from "./schema.js" */
/** `unwritten` marks an entry that has no JSON, and so cannot leave the form. @typedef {{text: string, unwritten?: boolean}} Problem */
/**
 * A control's json is undefined while its value is not to be sent. Values travel as JSON text, which
 * keeps every digit. A control tells of each edit by an input event.
 * @typedef {{element: HTMLElement, json: () => string | undefined, problems?: (path: string) => Problem[]}} Control
 */

/** @param {HTMLElement} element */
export const edited = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

/** @param {unknown} value */
const textOf = (value) => (typeof value === "string" && value !== "" ? value : JSON.stringify(value));

/** @param {Kind} kind */
const placeholderOf = ({ options: [schema] }) => (schema.default === undefined || schema.default === null ? undefined : textOf(schema.default));

/** With many, the value is an array in the order of the clicks. @type {(choices: unknown[], many: boolean, given?: string) => Control | undefined} */
export function chips(choices, many, given) {
  if (given && many && typeOf(given) !== "array") return undefined;
  const values = choices.map((choice) => JSON.stringify(choice));
  let chosen = !given ? [] : many ? membersOf(given).map(([, item]) => item) : [given];
  if (!chosen.every((value) => values.includes(value))) return undefined;
  const element = h("div", { class: "chips", role: "group" }, values.map((value, i) =>
    h("button", { type: "button", class: "button chip", "aria-pressed": chosen.includes(value), onclick: () => press(value) }, textOf(choices[i]))));
  let sentEmpty = !!given && chosen.length === 0;
  /** @param {string} value */
  function press(value) {
    chosen = chosen.includes(value) ? chosen.filter((other) => other !== value) : many ? [...chosen, value] : [value];
    sentEmpty = false;
    values.forEach((other, i) => (element.children[i].ariaPressed = String(chosen.includes(other))));
    edited(element);
  }
  return { element, json: () => (many && (sentEmpty || chosen.length > 0) ? `[${chosen}]` : chosen[0]) };
}

/** @type {(kind: Kind, given?: string) => Control | undefined} */
export function flag({ options: [schema] }, given) {
  if (given && typeOf(given) !== "boolean") return undefined;
  const element = toggle("", (on) => {
    given = element.ariaChecked = String(on);
    edited(element);
  });
  element.ariaChecked = given ?? String(schema.default === true);
  return { element, json: () => given };
}

/** @type {(kind: Kind, given?: string) => Control | undefined} */
export function numeric(kind, given) {
  const { minimum, maximum } = kind.options.length === 1 ? kind.options[0] : {};
  const element = h("input", { type: "number", step: "any", min: minimum?.toString(), max: maximum?.toString(), placeholder: placeholderOf(kind), value: given });
  // The browser accepts "007" and ".5", which JSON does not.
  const json = () => element.value.replace(/^(-?)0+(?=\d)/, "$1").replace(/^(-?)\./, "$10.").replace(/\.(?=e|$)/i, "") || undefined;
  const problem = () => {
    if (element.validity.badInput) return "is not a number";
    if (element.validity.rangeUnderflow) return `must be at least ${element.min}`;
    if (element.validity.rangeOverflow) return `must be at most ${element.max}`;
    const whole = Number.isInteger(Number(element.value)) && !/\.\d*[1-9]\d*$/.test(element.value);
    return kind.type === "integer" && !whole ? "must be a whole number" : undefined;
  };
  if (json() !== given) return undefined;
  return { element, json, problems: (path) => (problem() ? [{ text: `${path} ${problem()}`, unwritten: element.validity.badInput }] : []) };
}

/** @type {(kind: Kind, given?: string) => Control | undefined} */
export function text(kind, given) {
  const value = given ? JSON.parse(given) : "";
  const element = h("textarea", { rows: 1, spellcheck: "false", placeholder: given === '""' ? undefined : placeholderOf(kind) });
  element.value = value;
  if (element.value !== value) return undefined;
  return { element, json: () => (element.value === "" && given !== '""' ? undefined : JSON.stringify(element.value)) };
}

/** It takes any value. @type {(kind: Kind, given?: string) => Control} */
export function anyJSON(kind, given) {
  const example = { array: '["a", "b"]', object: '{"key": "value"}' }[kind.type] ?? 'JSON, such as "text" or 12';
  const element = h("textarea", { class: "mono", rows: 1, spellcheck: "false", placeholder: placeholderOf(kind) ?? example }, given);
  const json = () => element.value.trim() || undefined;
  return { element, json, problems: (path) => (json() && !typeOf(json() ?? "") ? [{ text: `${path} is not valid JSON`, unwritten: true }] : []) };
}
