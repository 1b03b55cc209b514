// structuredClone.
() => {
  "use strict";

  /** @type {any} */
  const globals = globalThis;
  const ERRORS = ["EvalError", "RangeError", "ReferenceError", "SyntaxError", "TypeError", "URIError"];
  const UNCLONEABLE = [Promise, WeakMap, WeakSet, WeakRef, Symbol];

  /** @type {(target: object, key: string, value: unknown, enumerable: boolean) => void} */
  const put = (target, key, value, enumerable) => {
    Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
  };

  /** @type {(value: unknown, options?: {transfer?: Iterable<ArrayBuffer>}) => unknown} */
  const structuredClone = (root, options = undefined) => {
    /** @type {Map<unknown, unknown>} */
    const copies = new Map();
    // Containers are filled from a list, not by recursion, so that depth costs no stack.
    /** @type {[source: any, copy: any][]} */
    const unfilled = [];

    /** @type {(value: any) => any} */
    const clone = (value) => {
      if (typeof value === "function" || typeof value === "symbol") throw refusal(typeof value);
      if (typeof value !== "object" || value === null) return value;
      if (!copies.has(value)) copies.set(value, copyWhole(value) ?? startCopy(value));
      return copies.get(value);
    };

    /** @param {string} kind */
    const refusal = (kind) => new DOMException(`A ${kind} could not be cloned`, "DataCloneError");

    /** @type {(value: any) => object | undefined} Copies an object that has no members to clone. */
    const copyWhole = (value) => {
      if (Object.getPrototypeOf(value) === Object.prototype || Array.isArray(value)) return undefined;
      const refused = UNCLONEABLE.find((type) => value instanceof type);
      if (refused) throw refusal(refused.name);
      if (value instanceof Date) return new Date(value.getTime());
      if (value instanceof RegExp) return new RegExp(value.source, value.flags);
      if (value instanceof ArrayBuffer) return value.slice(0);
      if (value instanceof DataView) return new DataView(clone(value.buffer), value.byteOffset, value.byteLength);
      if (ArrayBuffer.isView(value)) {
        const { buffer, byteOffset, length, [Symbol.toStringTag]: type } = /** @type {Uint8Array} */ (value);
        return new globals[type](clone(buffer), byteOffset, length);
      }
      return [Number, String, Boolean, BigInt].some((type) => value instanceof type) ? Object(value.valueOf()) : undefined;
    };

    /** @param {any} value */
    const startCopy = (value) => {
      const copy = Array.isArray(value) ? []
        : value instanceof Map ? new Map()
        : value instanceof Set ? new Set()
        : value instanceof Error ? new globals[ERRORS.includes(value.name) ? value.name : "Error"](value.message)
        : {};
      unfilled.push([value, copy]);
      return copy;
    };

    /** @type {(source: any, copy: any) => void} */
    const fill = (source, copy) => {
      if (copy instanceof Map) {
        for (const [key, value] of source) copy.set(clone(key), clone(value));
      } else if (copy instanceof Set) {
        for (const value of source) copy.add(clone(value));
      } else if (copy instanceof Error) {
        put(copy, "stack", source.stack, false);
        if ("cause" in source) put(copy, "cause", clone(source.cause), false);
      } else {
        for (const key of Object.keys(source)) {
          if (key === "__proto__") put(copy, key, clone(source[key]), true);
          else copy[key] = clone(source[key]);
        }
        if (Array.isArray(copy)) copy.length = source.length;
      }
    };

    const result = clone(root);
    for (let next; (next = unfilled.pop()); ) fill(...next);
    for (const buffer of options?.transfer ?? []) buffer.transfer(0);
    return result;
  };

  return { structuredClone };
};
