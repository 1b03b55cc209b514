import { h } from "../lib/dom.js";
import { balance, compact, count, moment, number } from "../lib/format.js";

/** The next round number whose half is round too. @param {number} value */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 4, 6, 8].find((factor) => factor * unit >= value) ?? 10);
}

/**
 * Tokens over time. Each bar has what was spent at its foot and what was saved above that, so the
 * whole is the cost with tool search. What was spent beyond that cost is a loss. What was counted the
 * old way has nothing to be compared with, and is hatched.
 * @param {Savings} savings
 */
export function savingsChart({ period, steps, total }) {
  const balances = steps.map((step) => balance(step.tokens));
  const top = roundUp(Math.max(100, ...balances.map(({ spent, saved }) => spent + Math.max(saved, 0))));
  /** @type {(kind: string, tokens: number) => HTMLElement | false} */
  const part = (kind, tokens) => {
    const element = h("span", kind);
    element.style.height = `${(100 * tokens) / top}%`;
    return tokens > 0 && element;
  };
  const bars = balances.map(({ spent, compared, toolSearch, saved }, i) => {
    const old = spent - compared;
    const lines = [`From ${moment(steps[i].start)}`, count(steps[i].runs, "run"), `${number(compared)} spent, ${number(Math.abs(saved))} ${saved < 0 ? "lost" : "saved"}`];
    if (old > 0) lines.push(`${number(old)} spent and counted the old way`);
    return h("div", { class: "bar", title: lines.join("\n") },
      part("saved", saved), part("lost", -saved), part("spent", Math.min(compared, toolSearch)), part("old", old));
  });
  const legend = [["saved", "Saved"], ["spent", "Spent"], ["lost", "Spent beyond tool search"]];
  if (total.tokens.flatOnly) legend.push(["old", "Counted the old way"]);
  const sum = balance(total.tokens);
  return h("figure", "chart",
    h("div", { class: "plot", role: "img", "aria-label": `Tokens over time: ${number(sum.spent)} spent, ${number(sum.saved)} saved` },
      h("div", "scale", [top, top / 2, 0].map((value) => h("span", "", compact(value)))),
      h("div", "bars", bars),
      h("div", "times", [moment(steps[0].start), moment(steps[steps.length >> 1].start), period.until ? moment(period.until) : "now"].map((time) => h("span", "", time)))),
    h("figcaption", "legend", legend.map(([kind, text]) => h("span", "", h("i", kind), text))));
}
