const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {number} n */
export const number = (n) => whole.format(n);

/** @param {number} n */
export const compact = (n) => short.format(n);

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} n */
export const bytes = (n) => (n < 1e6 ? `${Math.round(n / 1e3)} kB` : `${(n / 1e6).toFixed(1)} MB`);

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
  const ms = nanoseconds / 1e6;
  if (ms < 1000) return `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${number(Math.round(ms / 60_000))} min`;
}

/** @param {string | number} when */
export const moment = (when) => new Date(when).toLocaleString(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/** @param {string} when */
export const day = (when) => new Date(when).toLocaleDateString(undefined, { dateStyle: "medium" });

/** @param {string} text */
export const capitalised = (text) => (text.startsWith("codemode") ? text : text.charAt(0).toUpperCase() + text.slice(1));

/** Rounds towards zero, so that nothing is ever 100% unless it is all. @type {(part: number, all: number) => string} */
export const percent = (part, all) => `${all ? Math.trunc((1000 * part) / all) / 10 : 0}%`;

/** Names the first few of a list. @param {string[]} names */
export const some = (names) => names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${number(names.length - 3)} more` : "");

/**
 * What some work spent, what it would have in the two other ways, and its saving against tool search.
 * That leaves out what 0.1.0 counted, which was compared with a flat list alone.
 * @param {Tokens} tokens
 */
export function balance(tokens) {
  /** @param {(keyof Tokens)[]} parts */
  const sum = (...parts) => parts.reduce((total, part) => total + (tokens[part] ?? 0), 0);
  const spent = sum("definitions", "search", "input", "output");
  const compared = spent - sum("flatOnly");
  const toolSearch = sum("toolSearchNames", "toolSearchLoads", "toolSearchInput", "toolSearchOutput");
  return { spent, compared, toolSearch, flat: sum("flatDefinitions", "flatInput", "flatOutput"), saved: toolSearch - compared };
}
