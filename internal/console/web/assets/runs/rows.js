import { badge } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { balance, count, number } from "../lib/format.js";
import { durationOf, originOf, outcomeOf, savedText } from "./outcome.js";

/** @type {[text: string, kind?: string][]} */
export const columns = [["Run"], ["Outcome"], ["Calls", "figure wide-only"], ["Time", "figure wide-only"], ["Spent", "figure wide-only"], ["Saved", "figure"]];

/** @type {(run: RunRow, href: string, withTenant: boolean) => HTMLElement} */
export function runRow(run, href, withTenant) {
  const { spent, saved } = balance(run.tokens);
  const counted = run.status !== "unfinished";
  const tools = run.tools?.join(", ");
  /** @type {[number | undefined, string, string][]} */
  const troubles = [[run.failedCalls, "failed", "bad"], [run.refusedCalls, "refused", "bad"], [run.unansweredCalls, "unanswered", "warn"]];
  return h("tr", { "data-run": run.id },
    h("td", "run-name",
      h("a", { href, class: tools && "tool-names" }, tools || run.script?.trim() || run.id, !!run.moreTools && h("span", "muted", ` and ${count(run.moreTools, "more tool")}`)),
      h("span", "muted", originOf(run, withTenant)),
      h("span", "chips", troubles.map(([calls, word, tone]) => !!calls && badge(`${count(calls, "call")} ${word}`, tone)), run.truncated && badge("Answer cut", "warn"))),
    h("td", "", outcomeOf(run)),
    [number(run.callCount), durationOf(run), counted ? number(spent) : "–"].map((text) => h("td", "figure wide-only", text)),
    h("td", "figure", run.tokens.flatOnly ? h("span", "muted", "old way") : counted ? savedText(saved) : "–"));
}

/**
 * How the rows add up to the period's total.
 * @param {RunRow[]} rows
 * @param {boolean} hasOlder
 * @param {Totals} total
 */
export function sums(rows, hasOlder, total) {
  const ended = rows.filter((run) => run.status !== "unfinished");
  const shown = ended.reduce((sum, run) => sum + balance(run.tokens).saved, 0);
  const others = total.runs - ended.length;
  const { saved } = balance(total.tokens);
  // A run counts the searches before it, even if they were made before the period began.
  const rest = saved - total.savedInRuns;
  /** @type {(label: string, tokens: number) => HTMLElement[]} */
  const line = (label, tokens) => [h("dt", "", label), h("dd", "figure", savedText(tokens))];
  return h("dl", { class: "run-sums", "aria-label": "How the total adds up" },
    line("The runs above", shown),
    others > 0 && line(hasOlder ? count(others, "older run") : `${count(others, "run")} that the history no longer holds`, total.savedInRuns - shown),
    rest !== 0 && line(rest < 0 ? "Searches and status checks that belong to no run" : "Searches of these runs from before the period", rest),
    line("Saved against tool search", saved));
}
