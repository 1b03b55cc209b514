import { labelled, segments } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

/** The keys of the first three are what `codemode stats --since` takes. */
const periods = { "24h": "24 hours", "7d": "7 days", "30d": "30 days", all: "All", dates: "Dates" };
const statuses = { all: "All", done: "Done", failed: "Failed", unfinished: "Unfinished" };
const typingPause = 200;

/**
 * @template {string} Key
 * @param {Record<Key, string>} choices
 * @param {string | undefined} wanted
 * @param {NoInfer<Key>} otherwise
 */
const known = (choices, wanted, otherwise) => (wanted && Object.hasOwn(choices, wanted) ? /** @type {Key} */ (wanted) : otherwise);

/** The start of a local date, some days later. @type {(date: string | undefined, later: number) => string | undefined} */
function startOf(date, later) {
  const start = new Date(`${date}T00:00`);
  start.setDate(start.getDate() + later);
  // A date field passes through the years 2, 20 and 202 while one is typed.
  return start.getFullYear() >= 1970 ? start.toISOString() : undefined;
}

/** The API's since and until. @param {RunFilter} filter */
export function periodOf({ period, from, to }) {
  const chosen = known(periods, period, "30d");
  if (chosen === "dates") return { since: startOf(from, 0), until: startOf(to, 1) };
  return { since: chosen === "all" ? undefined : chosen };
}

/** What narrows the list, beside its period. @param {RunFilter} filter */
export function searchOf({ text, tool, user, status }) {
  const chosen = known(statuses, status, "all");
  return { text: text?.trim(), tool: tool?.trim(), user: user?.trim(), status: chosen === "all" ? undefined : chosen };
}

/**
 * The controls of the list. onChange gets the fields that have changed.
 * @param {RunFilter} initial
 * @param {(change: RunFilter) => void} onChange
 * @param {AbortSignal} signal
 */
export function filterControls(initial, onChange, signal) {
  let timer = 0;
  signal.addEventListener("abort", () => clearTimeout(timer));
  const typed = () => {
    clearTimeout(timer);
    timer = setTimeout(() => onChange(Object.fromEntries(fields.map((input) => [input.name, input.value]))), typingPause);
  };
  /** @type {(name: keyof RunFilter, type: string, label?: string) => HTMLInputElement} */
  const field = (name, type, label) =>
    h("input", { name, type, value: initial[name], "aria-label": label, placeholder: label, maxlength: 250, autocomplete: "off", spellcheck: "false", oninput: typed });
  const fields = [field("text", "search", "Search by text or run id"), field("tool", "search", "Tool"), field("user", "search", "User"), field("from", "date"), field("to", "date")];
  const [text, tool, user, from, to] = fields;

  const dates = h("div", { class: "dates", hidden: initial.period !== "dates" }, labelled("From", from), labelled("To", to));
  const period = segments("Period", periods, known(periods, initial.period, "30d"), (chosen) => {
    dates.hidden = chosen !== "dates";
    onChange({ period: chosen });
  });
  const status = segments("Outcome", statuses, known(statuses, initial.status, "all"), (chosen) => onChange({ status: chosen }));
  return { period, dates, status, search: h("div", { class: "run-search", role: "search" }, h("div", "search", icon("search"), text), tool, user) };
}
