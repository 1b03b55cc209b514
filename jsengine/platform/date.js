// Date for a time zone whose offset changes. QuickJS looks up the offset of a local time as if that
// were UTC, which is an hour off for some hours around each change.
/** @param {Natives} natives */
(natives) => {
  "use strict";

  const { NativeDate, define } = natives;
  const fromWallTime = natives.find("fromWallTime"), parseWallTime = natives.find("parseWallTime");
  const { UTC, now, parse: nativeParse } = NativeDate;
  /** @type {any} */
  const prototype = NativeDate.prototype;
  const { getTime, setTime, getTimezoneOffset } = prototype;

  /** @param {string} text */
  const parseText = (text) => (text[text.length - 1] === "Z" ? nativeParse(text) : parseWallTime(nativeParse, text));

  /** @param {any[]} args */
  function Date(...args) {
    if (!new.target) return NativeDate();
    let value = args[0];
    if (args.length === 0) value = now();
    else if (args.length > 1) value = fromWallTime(Reflect.apply(UTC, undefined, args));
    else if (typeof value === "string") value = parseText(value);
    return new.target === Date ? new NativeDate(value) : Reflect.construct(NativeDate, [value], new.target);
  }

  Date.prototype = prototype;
  define(prototype, "constructor", Date);
  define(Date, "now", now);
  define(Date, "UTC", UTC);
  define(Date, "parse", (/** @type {unknown} */ text) => parseText(`${text}`));

  for (const field of ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"]) {
    const setInUTC = prototype[`setUTC${field}`];
    define(prototype, `set${field}`, /** @type {(this: object, ...args: unknown[]) => number} */ (function (...args) {
      const wall = new NativeDate(getTime.call(this) - 60000 * getTimezoneOffset.call(this));
      return setTime.call(this, fromWallTime(setInUTC.apply(wall, args)));
    }));
  }

  return { Date };
};
