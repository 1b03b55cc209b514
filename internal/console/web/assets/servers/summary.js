import { count } from "../lib/format.js";
import { authorisationOf, stateOf } from "./health.js";
import { budgetText, countsOf } from "./words.js";

/**
 * The text that Copy gives. It leaves out errors and stderr, where a server may print secrets that
 * codemode does not know of.
 * @type {(view: ServersView, visit: Visit) => string}
 */
export function summarise({ servers, settings = [] }, { session, tenant }) {
  const counts = countsOf(servers);
  const lines = [
    `codemode ${session.version ?? ""}${tenant && `, tenant ${tenant}`}`,
    `${count(counts.on, "server")} on with ${count(counts.tools, "tool")}, ${counts.off} off`,
  ];
  for (const server of servers) {
    const listed = server.tools.filter((tool) => !tool.gone);
    const tools = server.listed ? `${listed.filter((tool) => !tool.off).length} of ${count(listed.length, "tool")} on` : "tools not known";
    const state = server.off ? `off (${server.off})` : `on, ${stateOf(server)[0].toLowerCase()}`;
    lines.push("", `${server.name}: ${[state, authorisationOf(server), tools].filter(Boolean).join(", ")}`);
    for (const tool of server.tools) {
      if (tool.off) lines.push(`  ${tool.name}: off (${tool.off})${tool.gone ? ", no longer listed" : ""}`);
      if (tool.budgetFrom === "console") lines.push(`  ${tool.name}: ${budgetText(tool.budget ?? 0)} (console)`);
    }
    for (const setting of server.settings ?? []) lines.push(`  ${setting} (file)`);
  }
  if (settings.length > 0) lines.push("", "Other settings (file):", ...settings.map((setting) => `  ${setting}`));
  return lines.join("\n") + "\n";
}
