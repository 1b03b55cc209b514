import { h } from "../lib/dom.js";
import { balance, compact, count, moment, number } from "../lib/format.js";

/** The next round number whose half is round too. @param {number} value */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 4, 6, 8].find((factor) => factor * unit >= value) ?? 10);
}

/**
 * Tokens over time. Each bar has what was spent at its foot and what was saved above that, so the
 * whole is the cost with a flat list. What was spent beyond that cost is a loss.
 * @param {Savings} savings
 */
export function savingsChart({ steps, total }) {
  const balances = steps.map((step) => balance(step.tokens));
  const top = roundUp(Math.max(100, ...balances.map(({ spent, flat }) => Math.max(spent, flat))));
  /** @type {(kind: string, tokens: number) => HTMLElement | false} */
  const part = (kind, tokens) => {
    const element = h("span", kind);
    element.style.height = `${(100 * tokens) / top}%`;
    return tokens > 0 && element;
  };
  const bars = balances.map(({ spent, flat, saved }, i) => h("div",
    { class: "bar", title: `${moment(steps[i].start)}\n${count(steps[i].runs, "run")}\n${number(spent)} spent, ${number(Math.abs(saved))} ${saved < 0 ? "lost" : "saved"}` },
    part("saved", saved), part("lost", -saved), part("spent", Math.min(spent, flat))));
  const sum = balance(total.tokens);
  return h("figure", "chart",
    h("div", { class: "plot", role: "img", "aria-label": `Tokens over time: ${number(sum.spent)} spent, ${number(sum.saved)} saved` },
      h("div", "scale", [top, top / 2, 0].map((value) => h("span", "", compact(value)))),
      h("div", "bars", bars),
      h("div", "times", [0, steps.length >> 1, steps.length - 1].map((i) => h("span", "", moment(steps[i].start))))),
    h("figcaption", "legend", [["saved", "Saved"], ["spent", "Spent"], ["lost", "Spent beyond a flat list"]].map(([kind, text]) => h("span", "", h("i", kind), text))));
}
