// Reads from a JSON Schema what a form needs. Whatever it cannot place is entered as JSON.
import { isRecord } from "../lib/json.js";

/** @typedef {Record<string, any>} Schema */
/**
 * One type that a value may have, with all the schemas that allow it. An unknown type is empty.
 * @typedef {{type: string, options: Schema[], choices?: unknown[]}} Kind
 */
/** `only` names the options that have it, unless all do. @typedef {{name: string, required: boolean, schema: Schema, only: string[]}} Parameter */

// References can lead in circles, and unions multiply.
const mostSteps = 1000;
const mostOptions = 300;

/** @type {(value: unknown) => any[]} */
const listOf = (value) => (Array.isArray(value) ? value : []);

/** @type {(value: unknown) => [string, any][]} */
const entriesOf = (value) => (isRecord(value) ? Object.entries(value) : []);

/** A schema that asks for what both do. @type {(outer: Schema, inner: Schema) => Schema} */
function merge(outer, inner) {
  const properties = new Map(entriesOf(outer.properties));
  for (const [name, schema] of entriesOf(inner.properties)) properties.set(name, properties.has(name) ? { allOf: [properties.get(name), schema] } : schema);
  const required = [...listOf(outer.required), ...listOf(inner.required)];
  return { ...inner, ...outer, title: inner.title ?? outer.title, properties: Object.fromEntries(properties), required };
}

/**
 * Spells a schema out as alternatives, none of which has references or unions at its top.
 * @type {(schema: unknown, root: unknown) => Schema[]}
 */
function optionsOf(schema, root) {
  let steps = 0;
  /** @type {(schema: unknown) => Schema[]} */
  function expand(schema) {
    if (!isRecord(schema) || ++steps > mostSteps) return [{}];
    const { $ref, allOf, anyOf, oneOf, then, else: otherwise, dependentSchemas, ...own } = schema;
    const referred = typeof $ref === "string" && $ref.startsWith("#") ? [follow($ref, root)] : [];
    // Whether a condition holds is for the call's own check to say, so its fields are optional here.
    const conditional = [then, otherwise, ...entriesOf(dependentSchemas).map(([, part]) => part)].filter(isRecord)
      .flatMap(expand).map(({ properties }) => [{ properties }]);
    const unions = [...[...referred, ...listOf(allOf)].map((part) => [part]), listOf(anyOf), listOf(oneOf)].filter((union) => union.length > 0);
    return [...unions.map((union) => union.flatMap(expand)), ...conditional].reduce((options, union) => {
      if (options.length * union.length > mostOptions) steps = Infinity;
      return steps > mostSteps ? [{}] : options.flatMap((option) => union.map((part) => merge(option, part)));
    }, [own]);
  }
  const options = expand(schema);
  return steps > mostSteps ? [{}] : options;
}

/** @type {(reference: string, root: any) => unknown} */
const follow = (reference, root) => reference.split("/").slice(1).reduce((at, key) => at?.[key.replaceAll("~1", "/").replaceAll("~0", "~")], root);

/** @type {(schema: Schema) => unknown[] | undefined} */
const choicesOf = (schema) => ("const" in schema ? [schema.const] : listOf(schema.enum).length > 0 ? schema.enum : undefined);

/** @type {(schema: Schema) => string[]} */
function typesOf(schema) {
  const named = [schema.type].flat().filter((type) => typeof type === "string");
  if (named.length > 0) return named;
  return [entriesOf(schema.properties).length > 0 ? "object" : schema.items ? "array" : ""];
}

/** The kinds of value that a schema allows, but for null. There is always one. @type {(schema: unknown, root: unknown) => Kind[]} */
export function kindsOf(schema, root) {
  const all = optionsOf(schema, root);
  const types = [...new Set(all.flatMap(typesOf))].filter((type) => type !== "null");
  /** @type {(type: string, options: Schema[]) => Kind} */
  const kind = (type, options) => {
    const choices = new Map(options.flatMap((option) => choicesOf(option) ?? []).map((choice) => [JSON.stringify(choice), choice]));
    return { type, options, choices: options.every(choicesOf) ? [...choices.values()] : undefined };
  };
  if (types.length === 0) return [{ type: "", options: all }];
  const whole = kind(types.length === 1 ? types[0] : "", all.filter((option) => option.type !== "null"));
  return whole.choices ? [whole] : types.map((type) => kind(type, all.filter((option) => typesOf(option).includes(type))));
}

/** The schema of an array's items. @param {Kind} kind */
export const itemsOf = ({ options }) => ({ anyOf: options.map((option) => option.items) });

/** What each option of an object requires. @type {(kind: Kind) => string[][]} */
export const demandsOf = ({ options }) => options.map((option) => [...new Set(listOf(option.required).map(String))]);

/** An option is known by the constant that selects it, its title, or its place. @type {(option: Schema, index: number) => string} */
function labelOf(option, index) {
  const [name, schema] = entriesOf(option.properties).find(([, schema]) => isRecord(schema) && choicesOf(schema)?.length === 1) ?? [];
  return schema ? `${name} = ${JSON.stringify(choicesOf(schema)?.[0])}` : typeof option.title === "string" ? option.title : `option ${index + 1}`;
}

/** The fields of all options of an object. Those that every option requires come first. @type {(kind: Kind) => Parameter[]} */
export function parametersOf(kind) {
  const demands = demandsOf(kind);
  const labels = kind.options.map(labelOf);
  const declared = kind.options.map((option) => new Map(entriesOf(option.properties)));
  return [...new Set([...declared.flatMap((properties) => [...properties.keys()]), ...demands.flat()])].map((name) => {
    const schemas = new Set(declared.filter((properties) => properties.has(name)).map((properties) => properties.get(name)));
    const only = labels.filter((_, i) => declared[i].has(name));
    return { name, required: demands.every((names) => names.includes(name)), schema: { anyOf: [...schemas] }, only: only.length < declared.length ? only : [] };
  }).sort((a, b) => Number(b.required) - Number(a.required));
}
