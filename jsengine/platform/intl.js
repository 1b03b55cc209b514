// Intl. An object keeps only its arguments, which Go turns into a format and remembers.
/** @param {Natives} natives */
(natives) => {
  "use strict";

  // library_intl.go has the same list.
  const DATE = 0, NUMBER = 4, COLLATOR = 5;

  const { find, NativeDate } = natives;
  const compare = find("compare"), formatNumber = find("formatNumber"), formatDate = find("formatDate");
  const resolveOptions = find("resolveOptions"), supportedLocalesOf = find("supportedLocales");

  /**
   * Checks the arguments, and copies them, since the script may change them later.
   * @type {(kind: number, locales: Locales, options: Options) => [Locales, Options, () => any]}
   */
  const settle = (kind, locales, options) => {
    const resolved = resolveOptions(kind, locales, options);
    const copy = options === undefined ? undefined : { ...options };
    return [Array.isArray(locales) ? [...locales] : locales, copy, () => ({ ...resolved })];
  };

  /** Digits go to Go as they are, since a Number might round them. @param {unknown} value */
  const exact = (value) =>
    typeof value === "bigint" || (typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value)) ? `${value}` : Number(value);

  /** @type {(name: string, methods: (locales: Locales, options: Options) => Record<string, Function>) => Function} */
  const makeClass = (name, methods) => {
    // These classes may be called without new, and their methods without their object.
    /** @type {(locales: Locales, options: Options) => object} */
    function type(locales, options) {
      const object = Object.create(type.prototype);
      for (const [key, method] of Object.entries(methods(locales, options))) natives.define(object, key, method);
      return object;
    }
    natives.define(type, "name", name);
    natives.define(type, "supportedLocalesOf", (/** @type {Locales} */ locales) => supportedLocalesOf(locales));
    return type;
  };

  const NumberFormat = makeClass("NumberFormat", (...given) => {
    const [locales, options, resolvedOptions] = settle(NUMBER, ...given);
    return {
      resolvedOptions,
      format: (/** @type {unknown} */ value) => formatNumber(exact(value), locales, options, false),
      formatToParts: (/** @type {unknown} */ value) => formatNumber(exact(value), locales, options, true),
    };
  });

  const DateTimeFormat = makeClass("DateTimeFormat", (...given) => {
    const [locales, options, resolvedOptions] = settle(DATE, ...given);
    return {
      resolvedOptions,
      format: (date = NativeDate.now()) => formatDate(Number(date), locales, options, false, DATE),
      formatToParts: (date = NativeDate.now()) => formatDate(Number(date), locales, options, true, DATE),
    };
  });

  const Collator = makeClass("Collator", (...given) => {
    const [locales, options, resolvedOptions] = settle(COLLATOR, ...given);
    return {
      resolvedOptions,
      compare: (/** @type {unknown} */ a, /** @type {unknown} */ b) => compare(`${a}`, `${b}`, locales, options),
    };
  });

  const Intl = { NumberFormat, DateTimeFormat, Collator };

  for (const [name, instead] of Object.entries({
    RelativeTimeFormat: "Subtract the dates, and write the words yourself",
    DurationFormat: "Divide the milliseconds, and write the words yourself",
    ListFormat: 'Use list.join(", ")',
    PluralRules: "Compare the number with 1",
    DisplayNames: "Return the codes as they are",
    Segmenter: "Use [...text] for characters, and text.match(/[\\p{L}\\p{N}]+/gu) for words",
    Locale: 'Pass a tag such as "en-GB"',
  })) {
    natives.define(Intl, name, function () {
      throw new TypeError(`There is no Intl.${name}, only NumberFormat, DateTimeFormat and Collator. ${instead}.`);
    });
  }

  /** @type {(text: string, to: "Lower" | "Upper", locales: Locales) => string} */
  const changeCase = (text, to, locales) => {
    const [language] = resolveOptions(COLLATOR, locales, undefined).locale.split("-");
    if (to === "Lower") return (language === "tr" ? text.replace(/İ|I\u0307/g, "i").replaceAll("I", "ı") : text).toLowerCase();
    if (language === "el") throw new RangeError("toLocaleUpperCase lacks the rules for Greek accents. Use toUpperCase, which keeps them.");
    return (language === "tr" ? text.replaceAll("i", "İ") : text).toUpperCase();
  };

  return { Intl, changeCase };
};
