// The form for a tool's arguments. It is built from JSON, and gives back every value of that JSON:
// what the schema does not foresee gets a field of JSON text.
import { button, segments } from "../lib/controls.js";
import { fill, h, newID } from "../lib/dom.js";
import { some } from "../lib/format.js";
import { linkify } from "../result/links.js";
import { membersOf, typeOf } from "../result/members.js";
import { anyJSON, chips, edited, flag, numeric, text } from "./inputs.js";
import { demandsOf, itemsOf, kindsOf, parametersOf } from "./schema.js";

/** @import {Control, Problem} from "./inputs.js" */
/** @import {Kind, Parameter} from "./schema.js" */
/** The tool's schema, the schemas of the objects around a control, and a count of the form's fields. @typedef {{root: unknown, around: unknown[], drawn: {fields: number}}} Place */

// An object that is not set shows its fields within these limits, and otherwise on a click.
const deepestOpen = 4;
const mostOpenFields = 200;

/** @type {Record<string, string | undefined>} */
const emptyValues = { string: '""', boolean: "false", object: "{}", array: "[]" };

/** @type {(kind: Kind, given: string | undefined, place: Place) => Control | undefined} */
function controlOf(kind, given, place) {
  if (kind.type === "boolean") return flag(kind, given);
  if (kind.choices) return chips(kind.choices, false, given);
  if (kind.type === "integer" || kind.type === "number") return numeric(kind, given);
  if (kind.type === "string") return text(kind, given);
  if (given && typeOf(given) !== kind.type) return undefined;
  if (kind.type === "object") return parametersOf(kind).length > 0 ? nested(kind, given, place) : undefined;
  if (kind.type !== "array") return undefined;
  const items = kindsOf(itemsOf(kind), place.root);
  if (items.length === 1 && items[0].choices) return chips(items[0].choices, true, given);
  return items.some((item) => parametersOf(item).length > 0) ? list(kind, given, place) : undefined;
}

/** A value of several types has a control for each, which keeps its entry while another is chosen. @type {(kinds: Kind[], given: string | undefined, place: Place) => Control} */
function either(kinds, given, place) {
  if (kinds.length === 1) return controlOf(kinds[0], given, place) ?? anyJSON(kinds[0], given);
  const first = (given && kinds.find(({ type }) => type.replace("integer", "number") === typeOf(given))) || kinds[0];
  const controls = kinds.map((kind) => either([kind], kind === first ? given : undefined, place));
  let chosen = controls[kinds.indexOf(first)];
  const entry = h("div", "field", chosen.element);
  const types = segments("Type", Object.fromEntries(kinds.map(({ type }, i) => [i, type || "JSON"])), String(kinds.indexOf(first)), (i) => {
    chosen = controls[Number(i)];
    fill(entry, chosen.element);
    edited(entry);
  });
  controls.forEach(({ element }, i) => (element.ariaLabel = kinds[i].type || "JSON"));
  return { element: h("div", { class: "field", role: "group" }, types, entry), json: () => chosen.json(), problems: (path) => chosen.problems?.(path) ?? [] };
}

/** A control with its name and help, and the button that sends an empty value or none. @type {(parameter: Parameter, given: string | undefined, place: Place) => Required<Control>} */
function field({ name, required, schema, only }, given, place) {
  place.drawn.fields++;
  const kinds = kindsOf(schema, place.root);
  const emptyValue = kinds[0].choices && kinds[0].type !== "boolean" ? undefined : emptyValues[kinds[0].type];
  const [id, helpID] = [newID(), newID()];
  const [entry, state] = [h("div", "field"), h("span", "sent")];
  const reset = button("", () => (build(control.json() === undefined ? emptyValue : undefined), edited(entry)), "small quiet");
  /** @type {Control} */
  let control;
  /** @param {string | undefined} json */
  function build(json) {
    control = either(kinds, json, place);
    Object.assign(control.element, { id, ariaLabel: name, ariaRequired: required && !control.element.role ? "true" : null });
    control.element.setAttribute("aria-describedby", helpID);
    fill(entry, control.element);
  }
  function drawState() {
    const json = control.json();
    state.textContent = json === undefined ? "not sent" : /^(""|\{\}|\[\]|true|false)$/.test(json) ? `sent as ${json}` : "";
    reset.textContent = json === undefined ? `Send ${emptyValue}` : "Unset";
    reset.hidden = json === undefined && !emptyValue;
  }
  build(given);
  drawState();
  const { description } = kinds.flatMap(({ options }) => options).find((option) => typeof option.description === "string") ?? {};
  const type = kinds.map((kind) => kind.type).filter(Boolean).join(" or ");
  const element = h("div", { class: "field", "data-field": name, oninput: drawState },
    h("div", "argument-head",
      h("label", { class: "field-name", for: id }, h("code", "", name), required && h("span", { class: "star", title: "Required" }, "*"),
        h("span", "field-type", type, only.length > 0 && ` · only with ${some(only)}`)),
      state, reset),
    h("p", { class: "field-help", id: helpID }, description && linkify(description)), entry);
  /** @param {string} path */
  const problems = (path) => {
    const found = control.problems?.(path) ?? [];
    return found.length === 0 && required && control.json() === undefined ? [{ text: `${path} is missing` }] : found;
  };
  return { element, json: () => control.json(), problems };
}

/** The fields of an object. It is sent once one of them is set, or if it was given empty. @type {(kind: Kind, given: string | undefined, place: Place) => Required<Control>} */
function fields(kind, given, place) {
  const unplaced = membersOf(given ?? "{}");
  const sentEmpty = !!given && unplaced.length === 0;
  const inside = { ...place, around: [...place.around, signatureOf(kind)] };
  const rows = parametersOf(kind).map((parameter) => {
    const at = unplaced.findIndex(([key]) => key === parameter.name);
    return { name: parameter.name, ...field(parameter, at < 0 ? undefined : unplaced.splice(at, 1)[0][1], inside) };
  });
  for (const [name, json] of unplaced) rows.push({ name, ...field({ name, required: false, schema: {}, only: [] }, json, inside) });
  const members = () => rows.map((row) => [row.name, row.json()]).filter(([, json]) => json !== undefined);
  function json() {
    const set = members();
    return set.length > 0 || sentEmpty ? `{${set.map(([name, value]) => `${JSON.stringify(name)}:${value}`)}}` : undefined;
  }
  /** @type {(path: string) => Problem[]} */
  function problems(path) {
    const found = rows.flatMap((row) => row.problems(path ? `${path}.${row.name}` : row.name));
    const set = members().map(([name]) => name);
    if (path && set.length === 0 && !sentEmpty) return found.filter(({ unwritten }) => unwritten);
    const lacking = demandsOf(kind).map((names) => names.filter((name) => !set.includes(name)).join(" and "));
    return found.length === 0 && lacking.every(Boolean) ? [{ text: `${path || "The call"} needs ${[...new Set(lacking)].join(", or ")}` }] : found;
  }
  return { element: h("div", { class: "stack", role: "group" }, rows.map((row) => row.element)), json, problems };
}

/** Tells when a schema has come round to itself. @param {Kind} kind */
const signatureOf = (kind) => parametersOf(kind).map(({ name }) => name).join();

/** @type {(kind: Kind, given: string | undefined, place: Place) => Control} */
function nested(kind, given, place) {
  /** @type {Control | undefined} */
  let inner;
  const element = h("div", { class: "field nested", role: "group" });
  function open() {
    inner = fields(kind, given, place);
    fill(element, inner.element);
  }
  const { around, drawn } = place;
  if (given || (around.length <= deepestOpen && drawn.fields < mostOpenFields && !around.includes(signatureOf(kind)))) open();
  else fill(element, button("Show its fields", open, "small add"));
  return { element, json: () => inner?.json(), problems: (path) => inner?.problems?.(path) ?? [] };
}

/** An array of objects. An item that is unset is left out. @type {(kind: Kind, given: string | undefined, place: Place) => Control} */
function list(kind, given, place) {
  /** @type {Required<Control>[]} */
  const items = [];
  const more = button("Add an item", () => (add(undefined), edited(element)), "small add");
  const element = h("div", { class: "stack nested", role: "group" }, more);
  /** @param {string | undefined} json */
  function add(json) {
    items.push(field({ name: `[${items.length}]`, required: false, schema: itemsOf(kind), only: [] }, json, { ...place, around: [] }));
    more.before(items[items.length - 1].element);
  }
  for (const [, json] of membersOf(given ?? "[]")) add(json);
  const sentEmpty = !!given && items.length === 0;
  function json() {
    const set = items.flatMap((item) => item.json() ?? []);
    return set.length > 0 || sentEmpty ? `[${set}]` : undefined;
  }
  return { element, json, problems: (path) => items.flatMap((item, i) => item.problems(`${path}[${i}]`)) };
}

/**
 * @param {unknown} root the tool's input schema
 * @param {string} given a JSON object
 */
export function argumentForm(root, given) {
  const kinds = kindsOf(root, root);
  const drawn = { fields: 0 };
  const { element, json, problems } = fields(kinds.find(({ type }) => type === "object") ?? kinds[0], given, { root, around: [], drawn });
  if (drawn.fields === 0) fill(element, h("p", "muted", "This tool declares no arguments."));
  return { element, isEmpty: drawn.fields === 0, json: () => json() ?? "{}", problems: () => problems("") };
}
