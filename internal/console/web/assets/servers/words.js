// How the page and the copied summary name budgets and count servers.
import { count } from "../lib/format.js";
import { noBudget } from "./model.js";

/** The tokens that a tool's budget is set to, or noBudget. A default never lowers limits.output. @type {(tool: Tool, view: ServersView) => number} */
export const budgetOf = ({ budget = 0, budgetFrom }, { output }) => (budgetFrom || budget === noBudget ? budget : Math.max(budget, output));

/** What a budget comes to for a tenant, or with no tenant where there is no ceiling. @type {(budget: number, view: ServersView, tenant: string) => number} */
export function inForce(budget, { ceilings = {}, leastBudget }, tenant) {
  const ceiling = Object.hasOwn(ceilings, tenant) ? ceilings[tenant] : Infinity;
  const tokens = Math.min(budget === noBudget ? Infinity : budget, ceiling);
  return tokens === Infinity ? noBudget : Math.max(tokens, leastBudget);
}

/** @param {number} budget */
export const budgetText = (budget) => (budget === noBudget ? "no budget" : count(budget, "token"));

/** @param {Server[]} servers */
export function countsOf(servers) {
  const on = servers.filter((server) => !server.off);
  const tools = on.flatMap((server) => server.tools.filter((tool) => !tool.gone));
  const toolsOn = tools.filter((tool) => !tool.off).length;
  return { on: on.length, off: servers.length - on.length, tools: toolsOn, toolsOff: tools.length - toolsOn };
}
