import { addressOf } from "../lib/address.js";
import { get } from "../lib/api.js";
import { button, empty, heading, panel, segments, stat, table } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { balance, duration, moment, number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { sayFailed } from "../lib/status.js";
import { savingsChart } from "./chart.js";
import { outcomeOf, savedText, tokenStats } from "./outcome.js";

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, { tenant, session, signal }) {
  const [stats, chart, list] = [h("section", { class: "card stats", "aria-label": "Totals" }), h("div", "card-body"), h("div")];
  const rows = h("tbody");
  let [period, status, cursor] = ["day", "all", ""];
  const more = h("button", { class: "more", onclick: () => loadRuns(true).catch(sayFailed) }, "Show older runs");

  async function loadSavings() {
    const asked = period;
    /** @type {Savings} */
    const savings = await get("savings", { query: { tenant, period }, signal });
    if (asked !== period) return;
    const { runs, failed, calls, searches, tokens } = savings.total;
    fill(stats, stat("Runs", number(runs), `${number(failed)} failed`), stat("Tool calls", number(calls), `${number(searches)} ${searches === 1 ? "search" : "searches"}`), tokenStats(tokens));
    fill(chart, savingsChart(savings));
  }

  let turn = 0;
  /** @param {boolean} older */
  async function loadRuns(older) {
    const asked = ++turn;
    /** @type {{runs: Run[], next: string}} */
    const page = await get("runs", { query: { tenant, status: status === "all" ? "" : status, cursor: older ? cursor : "" }, signal });
    if (asked !== turn) return;
    if (!older) fill(rows);
    rows.append(...page.runs.map((run) => runRow(run, session.hasTenants)));
    [cursor, more.hidden] = [page.next, !page.next];
    if (older) return;
    fill(list, page.runs.length > 0
      ? [table([["Run"], ["Outcome"], ["Calls", "figure wide-only"], ["Time", "figure wide-only"], ["Spent", "figure wide-only"], ["Saved", "figure"]], rows), more]
      : empty("runs", status === "all" ? "No runs yet" : `No ${status === "done" ? "successful" : status} runs`,
        h("p", "", "Each script that an agent runs shows here when it makes a call or ends. You can run one in the ", h("a", { href: addressOf("playground") }, "Playground"), ".")));
  }

  const load = () => Promise.all([loadSavings(), loadRuns(false)]);
  await load();
  fill(root,
    heading("Runs", "What agents did, and how many tokens that spent and saved.",
      segments("Period", { day: "24 hours", week: "7 days", month: "30 days" }, "day", (chosen) => ((period = chosen), loadSavings().catch(sayFailed))),
      button([icon("refresh"), "Refresh"], load)),
    stats, panel("Savings over time", "", chart),
    panel("Latest runs", segments("Outcome", { all: "All", done: "Done", failed: "Failed", unfinished: "Unfinished" }, "all", (chosen) => ((status = chosen), loadRuns(false).catch(sayFailed))), list));
}

/** @type {(run: Run, withTenant: boolean) => HTMLElement} */
function runRow(run, withTenant) {
  const { spent, saved } = balance(run.tokens);
  return h("tr", "",
    h("td", "run-name", h("a", { href: addressOf(`runs/${run.id}`) }, run.tools?.join(", ") || run.script?.trim() || run.id),
      h("span", "muted", [moment(run.ended), withTenant && run.tenant, run.caller].filter(Boolean).join(" · "))),
    h("td", "", outcomeOf(run)),
    [number(run.callCount ?? 0), duration(run.duration), number(spent)].map((text) => h("td", "figure wide-only", text)),
    h("td", "figure", savedText(saved)));
}
