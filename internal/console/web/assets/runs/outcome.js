import { badge, stat } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { balance, duration, moment, number, percent } from "../lib/format.js";

/** @param {Run} run */
export function outcomeOf(run) {
  if (run.status === "done") return badge([h("span", "dot"), "Done"], "good");
  if (run.status === "unfinished") return badge([h("span", "dot"), "Unfinished"], "warn");
  return badge([h("span", "dot"), run.error ?? "Failed"], "bad");
}

/** @param {number} saved */
export const savedText = (saved) => h("span", saved < 0 ? "bad-text" : "", number(saved));

/** When a run ended, and whose it was. @type {(run: Run, withTenant: boolean) => string} */
export const originOf = (run, withTenant) => [moment(run.ended), withTenant && run.tenant, run.userName ?? run.user ?? run.caller].filter(Boolean).join(" · ");

/** @param {Run} run */
export const durationOf = (run) => (run.status === "unfinished" ? "≥ " : "") + duration(run.duration);

/**
 * What was spent, with the flat list as a second figure, and the headline.
 * @param {Tokens} tokens
 * @param {string} [noCredit] why a run earns nothing for its calls
 */
export function tokenStats(tokens, noCredit) {
  const { spent, compared, toolSearch, flat, saved } = balance(tokens);
  const vsFlat = `${number(Math.abs(flat - spent))} ${flat < spent ? "more" : "fewer"} than a flat list`;
  const share = saved < 0 ? `tool search would have cost ${number(toolSearch)}` : `${percent(saved, toolSearch)} of ${number(toolSearch)} with tool search`;
  if (spent > 0 && compared === 0) return [stat("Tokens spent", number(spent), vsFlat), stat("Tokens saved", "–", "counted the old way")];
  return [stat("Tokens spent", number(spent), !noCredit && vsFlat), stat("Tokens saved", savedText(saved), noCredit ?? share)];
}
