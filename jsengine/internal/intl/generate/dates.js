// The tables of ../locale.go that serve Intl.DateTimeFormat. ../date_options.go counts through the options in the same order.
import { combinations, range } from "./patterns.js";

/** @import {Field, Patterns} from "./patterns.js" */

const NUMERIC = [undefined, "numeric", "2-digit"];
const NAMES = [undefined, "long", "short", "narrow"];
const STYLES = [undefined, "full", "long", "medium", "short"];
const ZONES = [undefined, "short", "long", "shortOffset", "longOffset"];
const CYCLES = [undefined, "h12", "h23"];
const CLOCK = { hourCycle: CYCLES, hour: NUMERIC, minute: NUMERIC, second: NUMERIC };

// Each field of the sample has one digit, so that padding shows. It is a Sunday.
const sample = ({ month = 0, day = 4, hour = 1 } = {}) => Date.UTC(2026, month, day, hour, 2, 3);
/** @type {Record<string, number[]>} The moments that show all the words of a field. */
const WORD_SAMPLES = {
  month: range(12).map((month) => sample({ month })),
  weekday: range(7).map((i) => sample({ day: 4 + i })),
  dayPeriod: range(24).map((hour) => sample({ hour })),
};

/** @type {(locale: string, digits: string[], patterns: Patterns) => object} */
export function dateData(locale, digits, patterns) {
  /** @type {(options: object) => Intl.DateTimeFormat} */
  const formatter = (options) => new Intl.DateTimeFormat(locale, { timeZone: "UTC", ...options });
  /** @type {(format: Intl.DateTimeFormat, time: number, type: string) => string} */
  const partOf = (format, time, type) => format.formatToParts(time).find((part) => part.type === type)?.value ?? "";
  /** @param {string} text */
  const inASCII = (text) => [...text].map((c) => (digits.includes(c) ? digits.indexOf(c) : c)).join("");

  /** @type {(options: object) => Field[]} */
  const fields = (options) => {
    const format = formatter(options);
    return format.formatToParts(sample()).map(({ type, value }) => {
      if (type in WORD_SAMPLES) return { type, words: WORD_SAMPLES[type].map((time) => partOf(format, time, type)) };
      if (type === "timeZoneName") return { type };
      if (type === "literal" || type === "era") return { type, text: value };
      if (!/^\d+$/.test(inASCII(value))) throw new Error(`${locale} writes the ${type} as ${value}`);
      return { type, width: [...value].length };
    });
  };
  /** @type {(choices: Record<string, unknown[]>) => number[]} */
  const table = (choices) => combinations(choices).map((options) => patterns.add(fields(options)));

  /** What stands around and between a date and a time. @param {object} date */
  const joiner = (date) => {
    const time = { hour: "numeric", minute: "numeric" };
    /** @param {object} options */
    const text = (options) => formatter(options).formatToParts(sample()).map(({ value }) => value).join("");
    const template = text({ ...date, ...time }).replace(text(date), "\0date\0").replace(text(time), "\0time\0");
    if (template.split("\0").length !== 5) throw new Error(`${locale} joins a date and a time as ${template}`);
    return patterns.add(template.split("\0").flatMap((piece, i) => (i % 2 ? [{ type: piece }] : piece ? [{ type: "literal", text: piece }] : [])));
  };

  /** An offset's text with its numbers as letters, such as GMT+H:mm. @type {(timeZoneName: string, timeZone: string, year?: number) => string} */
  const offset = (timeZoneName, timeZone, year = 2026) =>
    inASCII(partOf(formatter({ timeZoneName, timeZone }), Date.UTC(year, 0), "timeZoneName"))
      .replace("30", "{mm}").replace("03", "{HH}").replace("3", "{H}").replace("00", "{mm}");

  /** Japanese counts from 0 to 11, whatever resolvedOptions says. @param {object} options */
  const cycle = (options) => {
    const hourAt = (/** @type {number} */ hour) => Number(inASCII(partOf(formatter(options), sample({ hour }), "hour")));
    return hourAt(13) === 13 ? "h23" : hourAt(12) === 12 ? "h12" : "h11";
  };

  const day = { year: "numeric", day: "numeric" };
  const fraction = formatter({ second: "numeric", fractionalSecondDigits: 1 }).formatToParts(sample());
  return {
    calendar: formatter({}).resolvedOptions().calendar,
    yearOffset: Number(inASCII(partOf(formatter({}), sample(), "year"))) - 2026,
    cycles: [undefined, true, false].map((hour12) => cycle({ timeStyle: "short", hour12 })),
    days: table({ weekday: NAMES, year: NUMERIC, month: [...NUMERIC, ...NAMES.slice(1)], day: NUMERIC }),
    times: table({ timeZoneName: ZONES, ...CLOCK }),
    weekdayTimes: table({ weekday: NAMES.slice(1), ...CLOCK }),
    styles: table({ hourCycle: CYCLES, dateStyle: STYLES, timeStyle: STYLES }),
    joiners: [{ ...day, month: "long", weekday: "long" }, { ...day, month: "long" }, { ...day, month: "short" }, { ...day, month: "numeric" }].map(joiner),
    fractionSeparator: fraction[fraction.findIndex(({ type }) => type === "fractionalSecond") - 1].value,
    offsets: ["shortOffset", "longOffset"].map((style) => ["UTC", "+03:00", "-03:00", "+03:30", "-03:30"].map((zone) => offset(style, zone))),
  };
}
