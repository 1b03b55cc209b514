import { toggle } from "../lib/controls.js";
import { h, newID } from "../lib/dom.js";
import { parseExact } from "../lib/json.js";
import { linkify } from "../result/links.js";

/** @import {Parameter} from "./schema.js" */
/**
 * A control's json is undefined while it is empty. Values travel as JSON text, which keeps every digit.
 * @typedef {{element: HTMLElement, json: () => string | undefined, problem?: () => string | undefined}} Control
 */

/** @param {unknown} value */
const textOf = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** @type {(parameter: Parameter, changed: () => void) => Control} */
function chips({ choices = [], type }, changed) {
  const many = type === "array";
  const buttons = choices.map((choice) => h("button", { type: "button", class: "button chip", "aria-pressed": false }, textOf(choice) || '""'));
  for (const pressed of buttons) {
    pressed.addEventListener("click", () => {
      const on = pressed.ariaPressed !== "true";
      if (!many) for (const other of buttons) other.ariaPressed = "false";
      pressed.ariaPressed = String(on);
      changed();
    });
  }
  const json = () => {
    const chosen = choices.filter((_, i) => buttons[i].ariaPressed === "true");
    return chosen.length === 0 ? undefined : JSON.stringify(many ? chosen : chosen[0]);
  };
  return { element: h("div", { class: "chips", role: "group" }, buttons), json };
}

/** An optional switch is sent only once it has been touched. @type {(parameter: Parameter, changed: () => void) => Control} */
function flag({ name, schema, required }, changed) {
  let sent = required;
  const element = toggle(name, (on) => {
    [sent, element.ariaChecked] = [true, String(on)];
    changed();
  });
  element.ariaChecked = String(schema.default === true);
  return { element, json: () => (sent ? String(element.ariaChecked) : undefined) };
}

/** @param {Parameter} parameter */
const placeholderOf = ({ schema }) => (schema.default === undefined || schema.default === null ? undefined : textOf(schema.default));

/** @type {(parameter: Parameter) => Control} */
function numeric(parameter) {
  const { schema, type } = parameter;
  const element = h("input", { type: "number", step: "any", min: schema.minimum?.toString(), max: schema.maximum?.toString(), placeholder: placeholderOf(parameter) });
  // The browser accepts "007" and ".5", which JSON does not.
  const json = () => element.value.replace(/^(-?)0+(?=\d)/, "$1").replace(/^(-?)\./, "$10.") || undefined;
  const problem = () => {
    if (element.validity.badInput) return "is not a number";
    if (element.validity.rangeUnderflow) return `must be at least ${element.min}`;
    if (element.validity.rangeOverflow) return `must be at most ${element.max}`;
    return type === "integer" && !Number.isInteger(Number(element.value)) ? "must be a whole number" : undefined;
  };
  return { element, json, problem };
}

/** @type {(parameter: Parameter) => Control} */
function text(parameter) {
  const element = h("textarea", { rows: 1, spellcheck: "false", placeholder: placeholderOf(parameter) });
  return { element, json: () => (element.value === "" ? undefined : JSON.stringify(element.value)) };
}

/** @type {(parameter: Parameter) => Control} */
function anyJSON(parameter) {
  const example = { array: '["a", "b"]', object: '{"key": "value"}' }[parameter.type ?? ""] ?? 'JSON, such as "text" or 12';
  const element = h("textarea", { class: "mono", rows: 1, spellcheck: "false", placeholder: placeholderOf(parameter) ?? example });
  const json = () => element.value.trim() || undefined;
  return { element, json, problem: () => (json() && parseExact(element.value) === undefined ? "is not valid JSON" : undefined) };
}

/** @type {(parameter: Parameter, changed: () => void) => Control} */
function controlOf(parameter, changed) {
  if (parameter.type === "boolean") return flag(parameter, changed);
  if (parameter.choices) return chips(parameter, changed);
  if (parameter.type === "integer" || parameter.type === "number") return numeric(parameter);
  return parameter.type === "string" ? text(parameter) : anyJSON(parameter);
}

/**
 * The form for a tool's arguments.
 * @param {Parameter[]} parameters
 * @param {() => void} changed
 */
export function argumentForm(parameters, changed) {
  const fields = parameters.map((parameter) => ({ ...parameter, ...controlOf(parameter, changed) }));
  const rows = fields.map(({ name, required, schema, type, element }) => {
    const [id, helpID] = [newID(), newID()];
    Object.assign(element, { id, ariaLabel: name });
    if (required && !element.role) element.ariaRequired = "true";
    element.setAttribute("aria-describedby", helpID);
    return h("div", { class: "field", "data-field": name },
      h("label", { class: "field-name", for: id }, h("code", "", name), required && h("span", { class: "star", title: "Required" }, "*"), h("span", "field-type", type ?? "")),
      element, h("p", { class: "field-help", id: helpID }, typeof schema.description === "string" && linkify(schema.description)));
  });
  return {
    element: h("div", { class: "stack", oninput: changed }, rows.length > 0 ? rows : h("p", "muted", "This tool declares no arguments.")),
    json: () => `{${fields.filter((field) => field.json() !== undefined).map((field) => `${JSON.stringify(field.name)}:${field.json()}`).join(",")}}`,
    /** What stands in the way of a run. */
    problems: () => fields.flatMap((field) => {
      const problem = field.problem?.() ?? (field.required && field.json() === undefined ? "is missing" : undefined);
      return problem ? [`${field.name} ${problem}`] : [];
    }),
  };
}
