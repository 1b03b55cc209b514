// JSON is taken apart as text. JSON.parse would round numbers, drop a repeated key, and sort keys that are numbers.
import { parseExact } from "../lib/json.js";

/** @typedef {[key: string, json: string]} Member */

/** Names the type of a JSON text, or nothing if it is not JSON. @param {string} json */
export function typeOf(json) {
  if (parseExact(json) === undefined) return undefined;
  return { "{": "object", "[": "array", '"': "string", t: "boolean", f: "boolean", n: "null" }[json.trim()[0]] ?? "number";
}

/**
 * The members of a valid JSON object, or the items of an array with empty keys.
 * @param {string} json
 */
export function membersOf(json) {
  /** @type {Member[]} */
  const members = [];
  let depth = 0;
  let from = 0;
  let key = "";
  for (const { 0: token, index } of json.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]/g)) {
    if (token[0] === '"') continue;
    if (depth === 1 && token !== "{" && token !== "[") {
      const piece = json.slice(from, index).trim();
      if (token === ":") key = JSON.parse(piece);
      else if (piece) members.push([key, piece]);
      from = index + 1;
    }
    if (token === "}" || token === "]") depth--;
    else if ((token === "{" || token === "[") && depth++ === 0) from = index + 1;
  }
  return members;
}
