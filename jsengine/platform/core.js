// The part of the platform that is in every image. The rest is loaded when a script first uses it.
/** @param {(op: number, ...args: unknown[]) => any} host */
(host) => {
  "use strict";

  // platform.go has the same list.
  const LOAD = -1, PARSE = -2, STRINGIFY = -3, SERIALIZE = -4, FORGET_UNHANDLED = -5, RANDOM_BYTES = -6,
    PARSE_URL = -7, SET_URL = -8, ENCODE_TEXT = -9, ENCODING_NAME = -10, DECODE_TEXT = -11, FIND = -12, SCRIPT_STACK = -13;

  // A script may replace any global, so those that the engine relies on are taken now.
  const { BigInt, Boolean, Date, Error, Map, Number, Object, Promise, RegExp, Set, String } = globalThis;
  const { from: arrayFrom, isArray } = Array;
  const { defineProperty, getPrototypeOf, hasOwn, keys } = Object;
  const { parse: nativeParse, stringify: nativeStringify, rawJSON, isRawJSON } = JSON;
  /** @type {Record<string, ErrorConstructor>} */
  const errorClasses = { Error, RangeError, ReferenceError, SyntaxError, TypeError };

  /** @type {(target: object, name: string, value: unknown) => void} */
  const define = (target, name, value) => {
    defineProperty(target, name, /** @type {object} */ ({ __proto__: null, value, writable: true, configurable: true }));
  };

  /**
   * Like a built-in, a method has its name and is no constructor. A default value ends its `length`.
   * @type {Natives["defineMethods"]}
   */
  const defineMethods = (target, methods) => {
    for (const name of keys(methods)) define(target, name, methods[name]);
  };

  /** @type {Natives} */
  const natives = {
    fillRandom: (bytes) => host(RANDOM_BYTES, bytes),
    parseURL: (text, base) => host(PARSE_URL, text, base),
    setURL: (href, part, value) => host(SET_URL, href, part, value),
    encodeText: (text) => host(ENCODE_TEXT, text),
    encodingName: (label) => host(ENCODING_NAME, label),
    decodeText: (bytes, encoding, final) => host(DECODE_TEXT, bytes, encoding, final),
    find: (name) => /** @type {any} */ (host.bind(undefined, host(FIND, name))),
    define,
    defineMethods,
    load: (file) => load(file),
    NativeDate: Date,
    textOf(taker, value) {
      if (typeof value === "string") return value;
      return load("text").decodeFile(taker, natives.bytesOf(taker, value, "a string"));
    },
    bytesOf(taker, value, wanted = 'bytes, such as Buffer.from(text, "base64") or Buffer.from(text)') {
      if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
      if (value instanceof ArrayBuffer) return new Uint8Array(value);
      const kind = value instanceof Promise ? "a promise: use await" : `${host(SERIALIZE, value)}`.slice(0, 100);
      throw new TypeError(`${taker} takes ${wanted}, not ${kind}`);
    },
    unlessIndex: (options) => (typeof options === "number" ? undefined : options),
  };

  // This hook would hand a script the functions on the stack, the host's among them.
  delete (/** @type {any} */ (Error).prepareStackTrace);

  /** @type {Record<string, any>} */
  const loaded = { __proto__: null };
  const load = (/** @type {string} */ file) => (loaded[file] ??= host(LOAD, file, natives));

  for (const [file, ...names] of [
    ["url", "URL", "URLSearchParams"],
    ["text", "TextEncoder", "TextDecoder"],
    ["clone", "structuredClone"],
    ["crypto", "crypto"],
    ["intl", "Intl"],
    ["csv", "CSV"],
    ["yaml", "YAML"],
    ["dom", "DOMParser", "XMLSerializer", "Node"],
    ["buffer", "Buffer"],
  ]) {
    for (const name of names) {
      defineProperty(globalThis, name, {
        configurable: true,
        get: () => load(file)[name],
        set: (value) => define(globalThis, name, value),
      });
    }
  }

  // QuickJS's own Date is right only in a time zone whose offset never changes.
  const ZONE_CHANGES = host(FIND, "zoneChanges");
  defineProperty(globalThis, "Date", {
    configurable: true,
    get() {
      const changes = host(ZONE_CHANGES);
      const chosen = changes ? load("date").Date : Date;
      if (changes !== undefined) define(globalThis, "Date", chosen);
      return chosen;
    },
    set: (value) => define(globalThis, "Date", value),
  });

  // QuickJS's own locale methods ignore their arguments, and compare by code point.
  const COMPARE = host(FIND, "compare"), FORMAT_NUMBER = host(FIND, "formatNumber"), FORMAT_DATE = host(FIND, "formatDate");
  const { getTime } = Date.prototype, { valueOf: numberOf } = Number.prototype, { valueOf: bigIntOf } = BigInt.prototype;
  const { concat } = String.prototype;
  /** It throws for null and undefined. @param {unknown} value */
  const stringOf = (value) => concat.call(value);

  defineMethods(String.prototype, {
    localeCompare(other, locales = undefined, options = undefined) {
      // Go answers undefined unless both are strings.
      return host(COMPARE, this, other, locales, options) ?? host(COMPARE, stringOf(this), `${other}`, locales, options);
    },
  });
  defineMethods(Number.prototype, {
    toLocaleString(locales = undefined, options = undefined) { return host(FORMAT_NUMBER, numberOf.call(this), locales, options); },
  });
  defineMethods(BigInt.prototype, {
    toLocaleString(locales = undefined, options = undefined) { return host(FORMAT_NUMBER, `${bigIntOf.call(this)}`, locales, options); },
  });
  ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"].forEach((name, i) => defineMethods(Date.prototype, {
    [name](locales = undefined, options = undefined) {
      const time = getTime.call(this);
      return time === time ? host(FORMAT_DATE, time, locales, options, false, i + 1) : "Invalid Date";
    },
  }));
  for (const prototype of [Array.prototype, getPrototypeOf(Uint8Array.prototype)]) {
    defineMethods(prototype, {
      toLocaleString(locales = undefined, options = undefined) {
        return arrayFrom(this, (/** @type {any} */ item) => item?.toLocaleString(locales, options)).join();
      },
    });
  }
  for (const name of /** @type {const} */ (["Lower", "Upper"])) {
    defineMethods(String.prototype, {
      [`toLocale${name}Case`](locales = undefined) {
        return locales === undefined ? stringOf(this)[`to${name}Case`]() : load("intl").changeCase(stringOf(this), name, locales);
      },
    });
  }

  // QuickJS fixes timeOrigin at the boot, which all runs share.
  const { now } = performance;
  let timeOrigin = 0;
  define(globalThis, "performance", {
    now,
    get timeOrigin() {
      return (timeOrigin ||= Date.now() - now());
    },
  });

  /** @param {any} value */
  const isParsed = (value) =>
    typeof value === "object" && value !== null &&
    (isArray(value) || (getPrototypeOf(value) === Object.prototype && typeof value.toJSON !== "function" &&
      !(hasOwn(value, "toString") && typeof value.toString === "function")));

  /** @type {(holder: any, key: string, reviver: Function) => unknown} */
  const revive = (holder, key, reviver) => {
    const value = holder[key];
    if (typeof value === "object" && value !== null) {
      for (const name of keys(value)) {
        const revived = revive(value, name, reviver);
        if (revived === undefined) delete value[name];
        else value[name] = revived;
      }
    }
    return reviver.call(holder, key, value);
  };

  /** @type {(text: any, reviver?: Function) => unknown} */
  const parse = (text, reviver) => {
    if (typeof text !== "string" && isParsed(text)) {
      if (typeof reviver !== "function") return text;
      text = host(STRINGIFY, text);
    }
    if (typeof reviver !== "function") return host(PARSE, `${text}`);
    if (reviver.length < 3) return revive({ "": host(PARSE, `${text}`) }, "", reviver);
    // Only QuickJS's parser keeps each value's source text, for a reviver's third parameter.
    return nativeParse(text, function (key, value, /** @type {{source?: string}} */ context = {}) {
      const exact = typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context.source ?? "");
      return reviver.call(this, key, exact ? host(PARSE, context.source) : value, context);
    });
  };

  /** @param {unknown} space */
  const indentation = (space) => {
    if (typeof space === "number" || space instanceof Number) return " ".repeat(Math.min(Math.max(+space, 0), 10));
    return typeof space === "string" || space instanceof String ? `${space}`.slice(0, 10) : "";
  };

  /** @param {unknown} value */
  const withDigits = (value) => {
    // Go notes a large Number as it writes it, so that its digits are not read back as a BigInt.
    const isLarge = typeof value === "number" && (value >= 2 ** 53 || value <= -(2 ** 53));
    if (isLarge) host(STRINGIFY, value, "");
    return typeof value === "bigint" ? rawJSON(`${value}`) : value;
  };

  /** @type {(value: unknown, replacer?: any, space?: any) => string | undefined} */
  const stringify = (value, replacer, space) => {
    if (typeof replacer === "function") {
      return nativeStringify(value, function (key, member) {
        return withDigits(replacer.call(this, key, member));
      }, space);
    }
    if (!isArray(replacer)) return host(STRINGIFY, value, space === undefined ? "" : indentation(space));
    // A list of keys leaves no hook but toJSON.
    const bigints = /** @type {{toJSON?: unknown}} */ (BigInt.prototype);
    if (bigints.toJSON) return nativeStringify(value, replacer, space);
    define(bigints, "toJSON", /** @this {bigint} */ function () { return withDigits(this); });
    try {
      return nativeStringify(value, replacer, space);
    } finally {
      delete bigints.toJSON;
    }
  };

  define(JSON, "parse", parse);
  define(JSON, "stringify", stringify);

  /** @type {(source: any, copy?: any) => object} */
  const copyMembers = (source, copy = { __proto__: null }) => {
    for (const key of keys(source)) copy[key] = source[key];
    return copy;
  };

  /** @param {Map<unknown, unknown>} map */
  const mapAsData = (map) => {
    /** @type {any} */
    const object = { __proto__: null };
    for (const [key, value] of map) {
      if (Object(key) === key || typeof key === "symbol" || `${key}` in object) return [...map];
      object[`${key}`] = value;
    }
    return object;
  };

  /** @param {Error & {errors?: unknown}} error */
  const errorAsData = (error) => {
    const { name, message, cause, errors } = error;
    return copyMembers(error, { __proto__: null, name, message, cause, errors });
  };

  /**
   * Gives a form to the built-in classes that JSON would write as {}, or returns undefined.
   * @param {any} value
   */
  const readableForm = (value) => {
    if (value instanceof Map) return mapAsData(value);
    if (value instanceof Error) return errorAsData(value);
    if (value instanceof RegExp) return `${value}`;
    if (value instanceof Promise) return "[Promise: use await]";
    if (value instanceof Set) return [...value];
    if (value instanceof ArrayBuffer) return [...new Uint8Array(value)];
    if (value instanceof DataView) return [...new Uint8Array(value.buffer, value.byteOffset, value.byteLength)];
    const tag = value[Symbol.toStringTag];
    if (tag === "URLSearchParams") return `${value}`;
    // A generator is left alone, since it may never end.
    if (ArrayBuffer.isView(value) || (typeof tag === "string" && /Iterator( Helper)?$/.test(tag))) {
      return arrayFrom(/** @type {any} */ (value));
    }
  };

  /**
   * Turns what Go cannot read from the heap into a primitive, raw JSON, a dense array, or an object
   * of plain members. It goes one level deep; Go comes back for the members that need it.
   * @type {(value: any, key: string, readable: boolean) => unknown}
   */
  const simplify = (value, key, readable) => {
    const { toJSON } = value;
    if (typeof toJSON === "function") value = toJSON.call(value, key);
    if (typeof value === "function") return undefined;
    if (typeof value !== "object" || value === null || isRawJSON(value)) return value;
    if (isArray(value)) return arrayFrom({ length: value.length }, (_, i) => value[i]);
    if (value instanceof Number) return +value;
    if (value instanceof String) return `${value}`;
    if (value instanceof Boolean || value instanceof BigInt) return value.valueOf();
    return (readable ? readableForm(value) : undefined) ?? copyMembers(value);
  };

  /** @type {Map<unknown, unknown>} The reason of each rejected promise that has no handler. */
  const unhandled = new Map();
  const MAX_REPORTED = 100;

  /** @type {EngineServices} */
  const services = {
    host,
    serialize: (value) => host(SERIALIZE, value),
    scriptStack: () => host(SCRIPT_STACK),
    gunzip: (bytes) => load("buffer").gunzip(bytes),
    diff: (before, after, options) =>
      natives.find("diff")(natives.textOf("codemode.diff", before), natives.textOf("codemode.diff", after), options),
    unhandled() {
      if (unhandled.size === 0) return [];
      const reasons = [...unhandled.values()].slice(0, MAX_REPORTED);
      unhandled.clear();
      host(FORGET_UNHANDLED);
      return reasons;
    },
  };

  // What Go calls.
  return {
    services,
    simplify,
    /** @type {(promise: unknown, reason: unknown, handled: boolean) => number} */
    track(promise, reason, handled) {
      if (handled) unhandled.delete(promise);
      else unhandled.set(promise, reason);
      return unhandled.size;
    },
    /** @type {(name: string, message: string) => never} */
    fail(name, message) {
      throw new (hasOwn(errorClasses, name) ? errorClasses[name] : Error)(message);
    },
    /** @type {(thrown: unknown, part: "name" | "message" | "stack") => string} */
    describe(thrown, part) {
      if (thrown instanceof Error) return String(thrown[part] ?? "");
      if (part !== "message") return "";
      return (typeof thrown === "object" && host(SERIALIZE, thrown)) || String(thrown);
    },
  };
};
