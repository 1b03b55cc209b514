// The tables of ../locale.go that serve Intl.NumberFormat.
import { range } from "./patterns.js";

/** @import {Field, Patterns} from "./patterns.js" */

const DIGIT_PARTS = ["integer", "group", "decimal", "fraction"];
const PLURALS = ["other", "zero", "one", "two", "few", "many"];
const LARGEST_MAGNITUDE = 20;
// Names are long, so only the currencies in wide use have theirs.
const NAMED = "AED ARS AUD BRL CAD CHF CNY CZK DKK EUR GBP HKD IDR ILS INR JPY KRW MXN NOK NZD PLN RUB SAR SEK SGD THB TRY TWD UAH USD ZAR".split(" ");

/** @type {(locale: string, patterns: Patterns) => object} */
export function numberData(locale, patterns) {
  /** @type {(options?: any) => Intl.NumberFormat} */
  const formatter = (options) => new Intl.NumberFormat(locale, options);
  /** @type {(format: Intl.NumberFormat, value: number, type: string) => string | undefined} */
  const partOf = (format, value, type) => format.formatToParts(value).find((part) => part.type === type)?.value;

  /** @type {(format: Intl.NumberFormat, value: number, named?: boolean) => number} */
  const pattern = (format, value, named = false) =>
    patterns.add(format.formatToParts(value).flatMap(/** @returns {Field[]} */ ({ type, value: text }, i, parts) => {
      if (DIGIT_PARTS.includes(type)) return DIGIT_PARTS.includes(parts[i - 1]?.type) ? [] : [{ type: "number" }];
      return [type === "currency" && !named ? { type: "symbol" } : { type, text }];
    }));

  /** The patterns of a value with no sign, a minus and a plus. @type {(options: object) => (value: number) => number[]} */
  const signed = (options) => {
    const plain = formatter(options), always = formatter({ ...options, signDisplay: "always" });
    return (value) => [pattern(plain, value), pattern(plain, -value), pattern(always, value)];
  };

  const whole = new Intl.PluralRules(locale), fractional = new Intl.PluralRules(locale, { minimumFractionDigits: 1 });
  /** @type {(rules: Intl.PluralRules, values: number[]) => string} */
  const categories = (rules, values) => values.map((value) => PLURALS.indexOf(rules.select(value))).join("");
  /** A number of each plural category. @type {(candidates: number[]) => (number | undefined)[]} */
  const samples = (candidates) => PLURALS.map((category) => candidates.find((value) => whole.select(value) === category));

  /** @param {object} options */
  const compact = (options) => {
    const all = { ...options, notation: "compact", maximumFractionDigits: 1, useGrouping: false };
    const format = formatter(all), withSigns = signed(all);
    return range(LARGEST_MAGNITUDE + 1).map((magnitude) => {
      const shown = [...(partOf(format, 2 * 10 ** magnitude, "integer") ?? "2")].length;
      const shift = magnitude - shown + 1, least = 10 ** (shown - 1);
      const candidates = [...range(200).map((i) => least + i), least + 0.5].filter((value) => value > 1 && value < 10 * least);
      const forms = samples(candidates).map((value) => withSigns((value ?? least) * 10 ** shift));
      return { shift, forms, exactlyOne: withSigns(10 ** magnitude) };
    });
  };

  /** @type {(options: object) => object} */
  const style = (options) => {
    const format = formatter({ ...options, minimumFractionDigits: 1 });
    const groups = format.formatToParts(1e9).filter(({ type }) => type === "integer").map(({ value }) => [...value].length);
    const scale = "style" in options && options.style === "percent" ? 100 : 1;
    return {
      signs: signed(options)(1),
      decimal: partOf(format, 1, "decimal"),
      group: partOf(format, 1e9, "group"),
      groupSize: groups.at(-2),
      groupsFrom: range(9).find((zeros) => partOf(format, 10 ** zeros / scale, "group")),
    };
  };

  /** @type {object[]} */
  const currencyStyles = [];
  /** @type {Map<string, number>} */
  const places = new Map();
  /** @type {(currency: string, currencyDisplay: string) => {symbol: string, style: number}} */
  const currencyForm = (currency, currencyDisplay) => {
    const options = { style: "currency", currency, currencyDisplay }, format = formatter(options);
    const symbol = partOf(format, 1, "currency") ?? currency;
    // A letter next to the digits gets a space, on whichever side a pattern puts the symbol.
    const key = [format.format(-1e6).replace(symbol, "").replace(/(.)\p{Nd}{0,3}$/u, "$1"), /^\p{S}/u.test(symbol), /\p{S}$/u.test(symbol)].join();
    if (!places.has(key)) {
      places.set(key, currencyStyles.length);
      currencyStyles.push({ ...style(options), accounting: style({ ...options, currencySign: "accounting" }), short: compact(options) });
    }
    return { symbol, style: places.get(key) ?? 0 };
  };

  /** @param {object} options */
  const byPlural = (options) => {
    const format = formatter({ ...options, minimumFractionDigits: 0, maximumFractionDigits: 1 });
    return samples([...range(200), 1.5, 1e6]).map((value) => pattern(format, value ?? 1, true));
  };

  currencyForm("QQQ", "code"); // The first style is that of a currency which CLDR does not know.
  const currencies = Object.fromEntries(Intl.supportedValuesOf("currency").map((currency) => [currency, {
    digits: formatter({ style: "currency", currency }).resolvedOptions().maximumFractionDigits,
    forms: ["symbol", "narrowSymbol", "code"].map((display) => currencyForm(currency, display)),
    // ICU writes the lira in Turkish with both its symbol and its name.
    name: NAMED.includes(currency) && `${locale} ${currency}` !== "tr TRY" ? byPlural({ style: "currency", currency, currencyDisplay: "name" }) : undefined,
  }]));
  const units = [...Intl.supportedValuesOf("unit"), "kilometer-per-hour", "mile-per-hour", "meter-per-second", "megabyte-per-second", "megabit-per-second"];
  const decimal = { ...style({}), short: compact({}), long: compact({ compactDisplay: "long" }) };
  const scientific = formatter({ notation: "scientific" });

  return {
    decimal,
    namedCurrency: { ...decimal, ...style({ style: "currency", currency: "USD", currencyDisplay: "name" }), signs: signed({})(1) },
    percent: style({ style: "percent" }),
    currencyStyles,
    currencies,
    units: Object.fromEntries(units.map((unit) =>
      [unit, ["short", "narrow", "long"].map((unitDisplay) => byPlural({ style: "unit", unit, unitDisplay }))])),
    nan: partOf(formatter(), NaN, "nan"),
    exponents: [10, 0.1].map((value) => patterns.add(scientific.formatToParts(value).slice(1, -1).map(({ type, value: text }) => ({ type, text })))),
    plurals: {
      whole: categories(whole, range(200)),
      millions: categories(whole, [1e6]),
      zeroFraction: categories(fractional, range(200)),
      fraction: categories(fractional, range(200).map((i) => i + 0.5)),
    },
  };
}
