// The methods that rest on Intl elsewhere. QuickJS ignores their options and compares by code point,
// which would give a script wrong results with no sign of it. Numbers and dates are in US English.
/** @param {Natives} natives */
(natives) => {
  "use strict";

  /** @typedef {Record<string, any> | undefined} Options */

  /** @type {Record<string, string>} */
  const STRENGTHS = { base: "-u-ks-level1", accent: "-u-ks-level2", case: "-u-kc-true-ks-level1" };

  /** Puts each number's length before it. The collator's own numeric order misplaces zero. @param {unknown} text */
  const withSortableNumbers = (text) => `${text}`.replace(/0*(\d+)/g, (_, digits) => `${digits.length}`.padStart(3, "0") + digits);

  /** @type {(text: unknown, other: unknown, locales: unknown, options: Options) => number} */
  const localeCompare = (text, other, locales, options) => {
    const language = locales === undefined ? "en" : `${locales}`.split(/[-,]/)[0];
    const key = options?.numeric ? withSortableNumbers : String;
    return natives.collate(key(text), key(other), language + (STRENGTHS[options?.sensitivity] ?? ""));
  };

  /** @type {(method: string, what: string, instead: string) => never} */
  const refuse = (method, what, instead) => {
    throw new RangeError(`There is no Intl, so ${method} does not know ${what}. ${instead}`);
  };

  /** @type {Record<string, string>} */
  const SYMBOLS = { USD: "$", EUR: "€", GBP: "£", JPY: "¥", INR: "₹" };

  /** @type {(value: number | bigint, locales: unknown, options: Options) => string} */
  const formatNumber = (value, _, options = {}) => {
    const { style, currency, useGrouping, minimumFractionDigits, maximumFractionDigits, ...others } = options;
    const unknown = Object.keys(others)[0];
    if (unknown) refuse("toLocaleString", `the option ${unknown}`, "Use toFixed or toPrecision.");
    const usual = style === "currency" && currency !== "JPY" ? 2 : 0;
    const least = minimumFractionDigits ?? Math.min(usual, maximumFractionDigits ?? usual);
    const most = maximumFractionDigits ?? Math.max(least, style === "currency" || style === "percent" ? usual : 3);

    // Rounding works on the decimal digits, so that 1.005 goes up, where toFixed takes it down.
    const [mantissa, exponent = 0] = `${value}`.replace(/^-/, "").split("e");
    if (!/^\d/.test(mantissa)) return `${value}`.replace("Infinity", "∞");
    const [whole, fraction = ""] = mantissa.split(".");
    const shift = +exponent - fraction.length + most + (style === "percent" ? 2 : 0);
    const scale = 10n ** BigInt(Math.abs(shift)), exact = BigInt(whole + fraction);
    const digits = `${shift < 0 ? (exact + scale / 2n) / scale : exact * scale}`.padStart(most + 1, "0");
    const point = digits.length - most;
    const decimals = digits.slice(point).replace(/0+$/, "").padEnd(least, "0");
    return (value < 0 ? "-" : "") + (style === "currency" ? SYMBOLS[currency] ?? `${currency}\u00a0` : "") +
      (useGrouping === false ? digits.slice(0, point) : digits.slice(0, point).replace(/\B(?=(\d{3})+$)/g, ",")) +
      (decimals && `.${decimals}`) + (style === "percent" ? "%" : "");
  };

  const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
  const MONTHS = "January February March April May June July August September October November December".split(" ");
  const DATE = { year: "numeric", month: "numeric", day: "numeric" };
  const TIME = { hour: "numeric", minute: "numeric", second: "numeric" };

  /** @type {(style: string | undefined, number: number, names?: string[]) => string | undefined} */
  const field = (style, number, names) => {
    if (style === "2-digit") return `${number}`.padStart(2, "0").slice(-2);
    return style && (style === "numeric" || !names ? `${number}` : names[number - 1].slice(0, style === "long" ? undefined : 3));
  };

  /** @type {(separator: string, ...parts: unknown[]) => string} */
  const join = (separator, ...parts) => parts.filter(Boolean).join(separator);

  /** @type {(method: string, usual: Record<string, string>) => (date: Date, locales: unknown, options: Options) => string} */
  const dateFormat = (method, usual) => (date, locales, options = {}) => {
    const { timeZone = "UTC", hour12 = true, dateStyle, timeStyle, ...asked } = options;
    if (!/^(Etc\/)?(UTC|GMT)$/i.test(timeZone)) refuse(method, `the time zone ${timeZone}`, "Add its offset yourself, and use toISOString.");
    if (Number.isNaN(+date)) return "Invalid Date";
    if (dateStyle) Object.assign(asked, DATE, dateStyle !== "short" && { month: dateStyle === "medium" ? "short" : "long" });
    if (timeStyle) Object.assign(asked, TIME, timeStyle === "short" && { second: undefined });
    const chosen = Object.keys(usual).some((name) => asked[name]) || (asked.weekday && usual !== TIME);
    /** @type {Record<string, string | undefined>} */
    const { weekday, year, month, day, hour, minute, second } = chosen ? asked : { ...asked, ...usual };
    const y = field(year, date.getFullYear()), m = field(month, date.getMonth() + 1, MONTHS), d = field(day, date.getDate());
    const hours = date.getHours();
    const time = join(":", hour12 ? field(hour, hours % 12 || 12) : field(hour && "2-digit", hours),
      field(minute && "2-digit", date.getMinutes()), field(second && "2-digit", date.getSeconds()));
    // Whoever asks for another locale would misread the American order, and cannot misread ISO's.
    const calendar = /^\D/.test(m ?? "") ? join(d ? ", " : " ", join(" ", m, d), y)
      : /^(en|en-US|default|)$/i.test(`${locales ?? ""}`) ? join("/", m, d, y)
      : join("-", y, m?.padStart(2, "0"), d?.padStart(2, "0"));
    return join(", ", field(weekday, date.getDay() + 1, WEEKDAYS), calendar, join(" ", time, hour && hour12 && (hours < 12 ? "AM" : "PM")));
  };

  return {
    localeCompare,
    formatNumber,
    toLocaleString: dateFormat("toLocaleString", { ...DATE, ...TIME }),
    toLocaleDateString: dateFormat("toLocaleDateString", DATE),
    toLocaleTimeString: dateFormat("toLocaleTimeString", TIME),
  };
};
