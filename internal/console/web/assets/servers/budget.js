import { messageOf } from "../lib/api.js";
import { button, labelled, whileBusy } from "../lib/controls.js";
import { openDialog } from "../lib/dialog.js";
import { fill, h, newID } from "../lib/dom.js";
import { count, number, some } from "../lib/format.js";
import { sayFailed } from "../lib/status.js";
import { nameOf, noBudget } from "./model.js";
import { budgetOf, budgetText, inForce } from "./words.js";

const largest = 10_000_000;

/** Returns a budget, or says what is wrong with the text. @type {(text: string) => number | string} */
function readBudget(text) {
  if (text === "") return noBudget;
  if (!/^(\d+|\d{1,3}(,\d{3})+)$/.test(text)) return "Write a whole number of tokens, such as 2000.";
  const tokens = Number(text.replaceAll(",", ""));
  if (tokens === 0) return "A budget of zero would hide every result. Leave the field empty for no budget.";
  return tokens > largest ? `The largest budget is ${number(largest)}. Leave the field empty for no budget.` : tokens;
}

/** Says what a budget would come to. @type {(budget: number, view: ServersView) => string} */
function effectOf(budget, view) {
  const usual = inForce(budget, view, "");
  const capped = Object.keys(view.ceilings ?? {}).filter((tenant) => inForce(budget, view, tenant) !== usual);
  return [
    budget === noBudget ? "No budget: this tool's results raise the run's own, up to 25,000 tokens." : "Leave it empty for no budget.",
    usual > budget && `It counts as ${number(usual)}, the least that an answer needs.`,
    capped.length > 0 && `A tenant's own limits.output is a ceiling: ${some(capped.map((tenant) => `${tenant} gets at most ${budgetText(inForce(budget, view, tenant))}`))}.`,
  ].filter(Boolean).join(" ");
}

/** @type {(model: import("./model.js").Model, server: Server, tool: Tool) => void} */
export function openBudget(model, server, tool) {
  const id = nameOf(server, tool.name);
  const dialog = openDialog("Budget of", id);
  const present = budgetOf(tool, model.view);
  const help = h("p", { id: newID(), class: "field-help", "aria-live": "polite" });
  const input = h("input", { inputmode: "numeric", autocomplete: "off", placeholder: "No budget", value: present === noBudget ? "" : present, "aria-describedby": help.id, oninput: check });
  const submit = h("button", "button primary", "Save");

  function check() {
    const budget = readBudget(input.value.trim());
    const wrong = typeof budget === "string";
    help.textContent = wrong ? budget : effectOf(budget, model.view);
    help.classList.toggle("bad-text", wrong);
    input.ariaInvalid = String(wrong);
    submit.disabled = wrong;
  }

  /** @type {(change: Partial<Change>, summary: string) => Promise<void>} */
  const save = (change, summary) => model.save([{ server: server.key, kind: "budget", tool: tool.name, ...change }], summary).then(dialog.close, (error) => {
    sayFailed(error);
    help.textContent = `Failed: ${messageOf(error)}`;
    help.classList.add("bad-text");
  });
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    const budget = readBudget(input.value.trim());
    if (typeof budget === "number") whileBusy(submit, () => save({ budget }, `${id} has ${budget === noBudget ? "no budget" : `a budget of ${count(budget, "token")}`}`));
  }
  const restore = button("Restore default", () => save({ reset: true }, `${id} has its default budget`));
  restore.disabled = tool.budgetFrom !== "console";

  const origin = { default: "This value is a default.", file: "This value comes from the configuration file, and is the default here.", console: "This value was set by hand in the console." };
  fill(dialog.body, h("form", { class: "stack", onsubmit },
    h("p", "muted", "The most tokens that a run may return if it calls only this tool. A run that calls others too gets the largest of their budgets, ",
      `and most tools have ${number(model.view.output)}.`),
    h("p", "muted", origin[tool.budgetFrom ?? "default"], model.visit.session.hasTenants && !server.own && " A change holds for every tenant."),
    h("div", "", labelled("Tokens", input), help),
    h("div", "dialog-foot", restore, h("div", "actions", button("Cancel", dialog.close), submit))));
  check();
  input.focus();
  input.select();
}
