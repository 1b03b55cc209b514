// Date for a time zone whose offset changes. QuickJS looks up the offset of a local time as if that
// were UTC, which is an hour off for some hours around each change.
/** @param {Natives} natives */
(natives) => {
  "use strict";

  const { NativeDate, define, defineMethods } = natives;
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
  Object.defineProperty(Date, "length", { value: NativeDate.length });
  defineMethods(Date, { parse: (text) => parseText(`${text}`) });

  for (const field of ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"]) {
    const name = `set${field}`, setInUTC = prototype[`setUTC${field}`];
    defineMethods(prototype, {
      [name](...args) {
        const wall = new NativeDate(getTime.call(this) - 60000 * getTimezoneOffset.call(this));
        return setTime.call(this, fromWallTime(setInUTC.apply(wall, args)));
      },
    });
    Object.defineProperty(prototype[name], "length", { value: setInUTC.length });
  }

  return { Date };
};
