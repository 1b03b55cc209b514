import { badge, button } from "../lib/controls.js";
import { h, redrawer } from "../lib/dom.js";
import { nameOf } from "./model.js";
import { setting } from "./setting.js";
import { budgetOf, budgetText, inForce } from "./words.js";

/**
 * A tool's line on a card, which is updated in place.
 * @param {import("./model.js").Model} model
 * @param {() => Server} server
 * @param {Tool} tool
 */
export function toolRow(model, server, tool) {
  const id = nameOf(server(), tool.name);
  const power = setting(id, (on) => model.turn(server(), tool, on));
  const [marks, summary] = [h("span", "marks"), h("span", "tool-summary")];
  const budget = button("", async () => (await import("./budget.js")).openBudget(model, server(), tool), "chip budget");
  const attempt = button("Try", async () => (await import("./try.js")).openTrial(model.visit, server(), tool), "small quiet try");
  attempt.ariaLabel = `Try ${id}`;
  const [drawMarks, drawSummary, drawBudget] = [marks, summary, budget].map(redrawer);
  const element = h("div", { class: "tool", "data-tool": id },
    power.element, h("span", "tool-name", h("code", { title: tool.name }, tool.name), marks), h("span", "tool-about", summary, power.tag), budget, attempt);

  /** @param {Tool} latest */
  function update(latest) {
    tool = latest;
    element.classList.toggle("off", !!tool.off);
    power.update(tool.off);
    attempt.disabled = !!(tool.off || tool.gone || server().off);
    const gone = tool.gone && (server().listed ? "no longer listed" : "not listed yet");
    drawMarks([gone, tool.readOnly], () => (gone ? badge(gone, "warn") : !tool.readOnly && h("span", { class: "writes", title: "It does not declare that it only reads" }, "writes")));
    drawSummary(tool.summary, () => (summary.title = tool.summary ?? ""));
    const set = budgetOf(tool, model.view);
    const tokens = inForce(set, model.view, model.visit.tenant);
    const value = budgetText(tokens);
    const from = tokens !== inForce(set, model.view, "") ? "tenant's ceiling" : tool.budgetFrom ? `set in ${tool.budgetFrom}` : "default";
    budget.classList.toggle("set", !!tool.budgetFrom);
    budget.ariaLabel = `Budget of ${id}: ${value}, ${from}`;
    drawBudget([value, from], () => [h("b", "", value), ` · ${from}`]);
  }
  return { element, update };
}
