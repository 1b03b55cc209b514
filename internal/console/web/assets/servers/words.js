// How the page and the copied summary name states and budgets.
import { count } from "../lib/format.js";
import { noBudget } from "./model.js";

/** @type {(server: Server) => [text: string, tone: string]} */
export function stateOf(server) {
  if (server.off) return ["Off", ""];
  if (server.authorization === "missing") return ["Needs sign-in", "warn"];
  if (server.perTenant && server.state === "not_started") return ["Runs per tenant", ""];
  /** @type {Record<Server["state"], [string, string]>} */
  const states = { not_started: ["Not started", ""], starting: ["Starting", "info"], connected: ["Connected", "good"], failed: ["Failed", "bad"] };
  return states[server.state];
}

/** @param {Server} server */
export const authorisationOf = (server) => ({ not_needed: "no sign-in needed", signed_in: "signed in", missing: "authorisation missing" })[server.authorization];

/** The tokens of a tool's budget, or noBudget. A default never lowers limits.output. @type {(tool: Tool, output: number) => number} */
export const budgetOf = ({ budget = 0, budgetFrom }, output) => (budgetFrom || budget === noBudget ? budget : Math.max(budget, output));

/** @param {number} budget */
export const budgetText = (budget) => (budget === noBudget ? "no budget" : count(budget, "token"));

/** @param {Server[]} servers */
export function countsOf(servers) {
  const on = servers.filter((server) => !server.off);
  const tools = on.flatMap((server) => server.tools.filter((tool) => !tool.gone));
  const toolsOn = tools.filter((tool) => !tool.off).length;
  return { on: on.length, off: servers.length - on.length, tools: toolsOn, toolsOff: tools.length - toolsOn };
}
