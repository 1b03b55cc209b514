// Reads from a JSON Schema what a form needs. Whatever it cannot place is entered as JSON.
import { isRecord } from "../lib/json.js";

/** @typedef {Record<string, any>} Schema */
/** @typedef {{name: string, required: boolean, schema: Schema, type?: string, choices?: unknown[]}} Parameter */

const deepest = 8;

/**
 * Follows local references, and sees through "this or null".
 * @type {(schema: unknown, root: Schema, depth?: number) => Schema}
 */
function resolve(schema, root, depth = 0) {
  if (!isRecord(schema) || depth > deepest) return {};
  const { $ref, ...own } = schema;
  if (typeof $ref === "string" && $ref.startsWith("#")) {
    const target = $ref.split("/").slice(1).reduce((at, key) => at?.[key.replaceAll("~1", "/").replaceAll("~0", "~")], root);
    return { ...resolve(target, root, depth + 1), ...own };
  }
  const options = listOf(schema.anyOf ?? schema.oneOf ?? schema.allOf).filter((option) => option?.type !== "null");
  if (options.length === 1) return { ...resolve(options[0], root, depth + 1), ...own };
  if (options.length > 1 && options.every((option) => isRecord(option) && "const" in option)) return { enum: options.map((option) => option.const), ...own };
  return own;
}

/** @type {(value: unknown) => any[]} */
const listOf = (value) => (Array.isArray(value) ? value : []);

/** @type {(schema: Schema) => unknown[] | undefined} */
const choicesOf = (schema) => (listOf(schema.enum).length > 0 ? schema.enum : "const" in schema ? [schema.const] : undefined);

/** The required parameters come first. @type {(root: unknown) => Parameter[]} */
export function parametersOf(root) {
  if (!isRecord(root)) return [];
  const parts = [root, ...listOf(root.allOf)].map((part) => resolve(part, root));
  const required = new Set(parts.flatMap((part) => listOf(part.required)).map(String));
  const properties = new Map(parts.flatMap((part) => (isRecord(part.properties) ? Object.entries(part.properties) : [])));
  return [...new Set([...properties.keys(), ...required])].map((name) => {
    const schema = resolve(properties.get(name), root);
    const types = [schema.type].flat().filter((type) => typeof type === "string" && type !== "null");
    const type = types.length === 1 ? types[0] : undefined;
    const choices = type === "array" ? choicesOf(resolve(schema.items, root)) : choicesOf(schema);
    return { name, required: required.has(name), schema, type, choices };
  }).sort((a, b) => Number(b.required) - Number(a.required));
}
