/** A number that a double would change, such as a 64-bit id. */
export class Digits {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }

  toString() {
    return this.text;
  }

  toJSON() {
    return /** @type {any} */ (JSON).rawJSON(this.text);
  }
}

/**
 * Parses JSON and keeps each number's digits. It returns undefined for anything else.
 * @param {string} text
 * @returns {any}
 */
export function parseExact(text) {
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const revive = (_, value, context) => (typeof value === "number" && context?.source && context.source !== String(value) ? new Digits(context.source) : value);
  try {
    return JSON.parse(text, revive);
  } catch {
    return undefined;
  }
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
export const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Digits);

const deepestIndent = 20;

/**
 * Lays JSON out without parsing it, so that escapes, digits and repeated keys stay as they are.
 * @param {string} json
 */
export function indent(json) {
  let depth = 0;
  const line = () => "\n" + "  ".repeat(Math.max(0, Math.min(depth, deepestIndent)));
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") return depth++, token + line();
    if (token === "}" || token === "]") return depth--, line() + token;
    if (token === ",") return token + line();
    return token === ":" ? ": " : token.trim();
  });
}
