import { addressOf } from "../lib/address.js";
import { Feed } from "../lib/api.js";
import { copyButton } from "../lib/clipboard.js";
import { badge, button, code, heading, notice, panel, stat } from "../lib/controls.js";
import { fill, h, redrawer } from "../lib/dom.js";
import { balance, count, duration, number } from "../lib/format.js";
import { LazyList } from "../lib/lazy.js";
import { durationOf, originOf, outcomeOf, tokenStats } from "./outcome.js";
import { openSave } from "./save.js";

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, { id, session, tenant, params, signal }) {
  const [top, script, calls, result] = [h("div", "contents"), h("div", "contents"), h("div", "contents"), h("div", "contents")];
  const [drawScript, drawCalls] = [redrawer(script), redrawer(calls)];
  const ended = new AbortController();

  /** @param {Run} run */
  function draw(run) {
    const { answer = "", shortened = {} } = run;
    const failure = run.status === "failed";
    const lineAtFault = failure ? Number(/^ {2}at line (\d+):/m.exec(answer)?.[1]) : 0;
    const answerPanel = panel(failure ? "Why it failed" : "Result", copyButton(() => answer, "small"),
      shortened.answer && shortenedNotice("answer"), code(answer, failure ? "flush bad" : "flush"));
    fill(top,
      heading([h("a", { class: "crumb", href: addressOf("runs", tenant, Object.fromEntries(params)) }, "Runs"), h("code", "", run.id)],
        originOf(run, session.hasTenants), run.truncated && badge("Answer cut to fit", "warn"), outcomeOf(run)),
      failure && answerPanel,
      run.status === "unfinished" && notice("warn", "This run has not ended: it is under way or parked, or its process was killed. Its tokens are counted when it ends."),
      h("section", { class: "card stats", "aria-label": "Totals" }, runStats(run)));
    drawScript([lineAtFault], () => scriptPanel(run, lineAtFault));
    drawCalls([run.calls, run.duration], () => panel("Calls", run.calls && h("span", "muted", `0 to ${duration(spanOf(run))}`),
      run.calls ? waterfall(run) : h("p", "card-body muted", "This run called no tool.")));
    fill(result, run.status === "done" && answerPanel);
    if (run.status !== "unfinished") ended.abort();
  }

  const feed = new Feed(`runs/${encodeURIComponent(id)}`, { signal: AbortSignal.any([signal, ended.signal]) }, draw);
  await feed.load();
  fill(root, top, script, calls, result);
  feed.follow();
}

/** @param {Run} run */
function runStats(run) {
  const { calls = [] } = run;
  const outcomes = { error: "failed", invalid: "invalid", refused: "refused", not_sent: "not sent", unknown: "unanswered" };
  const troubles = Object.entries(outcomes).flatMap(([outcome, word]) => {
    const found = calls.filter((call) => call.outcome === outcome).length;
    return found > 0 ? [`${number(found)} ${word}`] : [];
  });
  const unfinished = run.status === "unfinished";
  const timeNote = run.error === "interrupted" ? "until its process stopped" : `${duration(run.cpu ?? 0)} of CPU`;
  const withoutCalls = balance(run.tokens).toolSearch === 0 ? "a run that sends no call saves nothing" : undefined;
  const noCredit = run.status === "failed" ? "a failed run saves nothing" : withoutCalls;
  return [
    stat("Time", durationOf(run), unfinished ? "up to its last known call" : timeNote),
    stat("Tool calls", number(calls.length), troubles.join(", ") || "none failed"),
    ...(unfinished ? [stat("Tokens spent", "–"), stat("Tokens saved", "–")] : tokenStats(run.tokens, noCredit)),
  ];
}

/** @param {string} what */
const shortenedNotice = (what) => h("div", "shortened", notice("warn", `The history kept only the beginning of this ${what}.`));

/** @type {(run: Run, lineAtFault: number) => HTMLElement} */
function scriptPanel({ id, script = "", shortened = {} }, lineAtFault) {
  const listing = code("", "flush numbered");
  fill(listing, script.split("\n").map((line, i) => h("span", i + 1 === lineAtFault ? "at-fault" : "", line)));
  const marked = listing.querySelector(".at-fault");
  if (marked) requestAnimationFrame(() => (listing.scrollTop = marked.getBoundingClientRect().top - listing.getBoundingClientRect().top - listing.clientHeight / 2));
  return panel("Script", h("div", "actions", !shortened.script && button("Save as a tool", () => openSave(id), "small"), copyButton(() => script, "small")),
    shortened.script && shortenedNotice("script"), listing);
}

/** @type {(text: string | undefined, what: string, kind?: string) => HTMLElement[]} */
const callText = (text, what, kind) =>
  text ? [code(text, kind), ...(text.endsWith("…") ? [h("p", "muted", `The history kept only the beginning of ${what}.`)] : [])] : [];

/** @param {Run} run */
const spanOf = ({ duration, calls = [] }) => calls.reduce((end, call) => Math.max(end, call.start + call.duration), Math.max(duration, 1));

/** @param {Run} run */
function waterfall(run) {
  const span = spanOf(run);
  /** @param {Call} call */
  const make = (call) => {
    const bar = h("span", call.outcome === "ok" ? "" : "failed");
    bar.style.left = `${(100 * call.start) / span}%`;
    bar.style.width = `${(100 * call.duration) / span}%`;
    const facts = [`Outcome: ${call.outcome.replace("_", " ")}`, call.gate && `gate ${call.gate}`, `began at ${duration(call.start)}`, `returned ${count(call.resultTokens ?? 0, "token")}`];
    return { element: h("div", "", h("details", "call",
      h("summary", "", h("code", { class: call.outcome === "ok" ? undefined : "bad-text", title: call.tool }, call.tool ?? (call.outcome === "invalid" ? "(no such tool)" : "(tool not known)")),
        h("span", "track", bar), h("span", "figure muted", call.outcome === "ok" ? duration(call.duration) : call.outcome.replace("_", " "))),
      h("div", "stack", h("p", "muted", facts.filter(Boolean).join(" · ")), callText(call.args, "these arguments"), callText(call.error, "this error", "bad")))) };
  };
  const list = new LazyList({ kind: "waterfall", first: 100, step: 500, key: (_, i) => String(i), make });
  list.show(run.calls ?? []);
  return list.element;
}
