import { addressOf, keepInAddress } from "../lib/address.js";
import { Feed } from "../lib/api.js";
import { button, empty, heading, notice, panel, running, stat, table } from "../lib/controls.js";
import { arrange, fill, h, redrawer } from "../lib/dom.js";
import { count, moment, number } from "../lib/format.js";
import { sayFailed } from "../lib/status.js";
import { savingsChart } from "./chart.js";
import { filterControls, periodOf, searchOf } from "./filter.js";
import { FoundRuns, pageSize } from "./found.js";
import { tokenStats } from "./outcome.js";
import { columns, runRow, sums } from "./rows.js";

const poll = 3000;

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, { tenant, session, params, signal }) {
  /** @type {RunFilter} */
  let filter = Object.fromEntries(params);
  /** @type {Savings | undefined} */
  let savings;
  const [summary, rows, foot] = [h("div", "contents"), h("tbody"), h("div")];
  const list = table(columns, rows);
  const drawFoot = redrawer(foot);
  /** Each row's element, by all that it shows. @type {Map<string, HTMLElement>} */
  let drawn = new Map();
  /** The run from whose page the person has come back. @type {string | undefined} */
  let opened = history.state?.run;

  const controls = filterControls(filter, (change) => load({ ...change, shown: undefined }).catch(sayFailed), signal);
  const found = new FoundRuns(signal, drawList, sayFailed);
  const totals = new Feed("savings", { signal }, (/** @type {Savings} */ latest) => {
    savings = latest;
    fill(summary, summaryOf(latest));
    // The rows must be as new as the total that they add up to.
    if (!found.loading) found.feed.load().catch(() => {});
    drawList();
  });

  /** @param {RunFilter} change */
  function load(change) {
    const before = JSON.stringify(periodOf(filter));
    filter = { ...filter, ...change };
    keepInAddress(filter);
    list.ariaBusy = "true";
    const period = { tenant, ...periodOf(filter) };
    const samePeriod = savings && JSON.stringify(periodOf(filter)) === before;
    if (!samePeriod) savings = undefined;
    return Promise.all([found.ask({ ...period, ...searchOf(filter) }, Math.max(Number(filter.shown) || 0, pageSize)), samePeriod || totals.ask(period)]);
  }

  function showMore() {
    found.showMore();
    filter.shown = String(found.wanted);
    keepInAddress(filter);
    drawList();
  }

  function drawList() {
    if (found.loading) return;
    list.ariaBusy = null;
    const { next, searching } = found;
    const narrowed = Object.values(searchOf(filter)).some(Boolean);
    // The period moves on while the page is open, and leaves the oldest rows behind.
    const since = Date.parse(savings?.period.since ?? "") || 0;
    const runs = found.runs.filter((run) => narrowed || run.ended >= since);
    drawn = new Map(runs.map((run) => {
      const href = addressOf(`runs/${run.id}`, tenant, filter);
      const key = JSON.stringify([run, href]);
      return [key, drawn.get(key) ?? runRow(run, href, session.hasTenants)];
    }));
    arrange(rows, [...drawn.values()]);
    list.hidden = drawn.size === 0;
    const total = narrowed ? undefined : savings?.total;
    drawFoot([runs, next, searching, total, filter], () => [
      searching && running(`Looking through the runs before ${moment(parseInt(next))}…`),
      !searching && next && h("button", { class: "more", onclick: showMore }, "Show older runs"),
      !searching && runs.length === 0 && nothingFound(narrowed, filter.period !== "all" && (() => controls.period.choose("all"))),
      narrowed && runs.length > 0 && h("p", "run-sums muted", "The totals above are those of the whole period, whatever the search finds."),
      total && total.runs + total.searches > 0 && sums(runs, next !== "", total),
    ]);
    returnToOpened();
  }

  function returnToOpened() {
    const link = opened && rows.querySelector(`[data-run="${CSS.escape(opened)}"] a`);
    if (!(link instanceof HTMLElement) || !link.isConnected) return;
    opened = undefined;
    history.replaceState(null, "");
    link.focus({ preventScroll: true });
    link.scrollIntoView({ block: "center" });
  }

  rows.addEventListener("click", (event) => {
    const row = /** @type {HTMLElement} */ (event.target).closest("a")?.closest("tr");
    if (row) history.replaceState({ run: row.dataset.run }, "");
  });
  await load({});
  fill(root,
    heading("Runs", "What agents did, and the tokens that this saved against a client with tool search.", controls.period),
    controls.dates, summary, panel("Latest runs", controls.status, controls.search, h("div", "run-list", list, foot)));
  returnToOpened();
  totals.follow(poll);
  found.feed.follow(poll);
}

/** @param {Savings} savings */
function summaryOf(savings) {
  const { flatOnly, total } = savings;
  return [
    h("section", { class: "card stats", "aria-label": "Totals" },
      stat("Runs", number(total.runs), `${number(total.failed)} failed`),
      stat("Tool calls", number(total.calls), `${number(total.searches)} ${total.searches === 1 ? "search" : "searches"}`),
      tokenStats(total.tokens)),
    flatOnly && notice("info", `From ${moment(flatOnly.since)} to ${moment(flatOnly.until)}, ${count(total.flatOnlyRuns ?? 0, "run")} and the searches of that time ` +
      "were counted the old way, against a flat list alone. The saving against tool search leaves them out."),
    panel("Savings over time", "", h("div", "card-body", savingsChart(savings))),
  ];
}

/** @type {(narrowed: boolean, widen: false | (() => void)) => HTMLElement} */
function nothingFound(narrowed, widen) {
  const title = `${narrowed ? "No run matches" : "No runs"}${widen ? " in this period" : ""}`;
  const advice = narrowed
    ? h("p", "", "Text is looked for in scripts, answers, errors and the arguments of calls. The results of calls are not kept.")
    : h("p", "", "Each script that an agent runs shows here when it makes a call or ends. You can run one in the ", h("a", { href: addressOf("playground") }, "Playground"), ".");
  return empty("runs", title, advice, widen && button("Look at all times", widen));
}
