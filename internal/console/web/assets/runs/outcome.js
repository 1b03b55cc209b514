import { badge, stat } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { balance, number, percent } from "../lib/format.js";

/** @param {Run} run */
export function outcomeOf(run) {
  if (run.status === "done") return badge([h("span", "dot"), "Done"], "good");
  if (run.status === "unfinished") return badge([h("span", "dot"), "Unfinished"], "warn");
  return badge([h("span", "dot"), run.error ?? "Failed"], "bad");
}

/** @param {number} saved */
export const savedText = (saved) => h("span", saved < 0 ? "bad-text" : "", number(saved));

/** @param {Tokens} tokens */
export function tokenStats(tokens) {
  const { spent, flat, saved } = balance(tokens);
  return [
    stat("Tokens spent", number(spent), `against ${number(flat)} with a flat list`),
    stat("Tokens saved", savedText(saved), saved < 0 ? "a flat list would have cost less" : `${percent(saved, flat)} of that`),
  ];
}
