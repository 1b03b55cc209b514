import { addressOf } from "../lib/address.js";
import { get } from "../lib/api.js";
import { copyButton } from "../lib/clipboard.js";
import { badge, button, code, heading, panel, stat } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { count, duration, moment, number } from "../lib/format.js";
import { LazyList } from "../lib/lazy.js";
import { outcomeOf, tokenStats } from "./outcome.js";
import { openSave } from "./save.js";

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, { id, session, signal }) {
  /** @type {Run} */
  const run = await get(`runs/${encodeURIComponent(id)}`, { signal });
  const { calls = [], script = "", answer = "" } = run;
  const failed = calls.filter((call) => call.outcome !== "ok").length;
  fill(root,
    heading([h("a", { class: "crumb", href: addressOf("runs") }, "Runs"), h("code", "", run.id)],
      [moment(run.ended), session.hasTenants && run.tenant, run.caller].filter(Boolean).join(" · "), run.truncated && badge("Cut to fit", "warn"), outcomeOf(run)),
    h("section", { class: "card stats", "aria-label": "Totals" },
      stat("Time", duration(run.duration), `${duration(run.cpu ?? 0)} of CPU`), stat("Tool calls", number(calls.length), `${number(failed)} failed`), tokenStats(run.tokens)),
    panel("Script", h("div", "actions", button("Save as a tool", () => openSave(run.id), "small"), copyButton(() => script, "small")), code(script, "flush")),
    panel("Calls", calls.length > 0 && h("span", "muted", `0 to ${duration(spanOf(run))}`), calls.length > 0 ? waterfall(run) : h("p", "card-body muted", "This run called no tool.")),
    run.status === "unfinished"
      ? panel("Result", "", h("p", "card-body muted", "This run has not ended: it is under way or parked, or its process was killed."))
      : panel("Result", copyButton(() => answer, "small"), code(answer, run.status === "done" ? "flush" : "flush bad")));
}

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
      h("summary", "", h("code", { class: call.outcome === "ok" ? undefined : "bad-text", title: call.tool }, call.tool ?? "(no such tool)"),
        h("span", "track", bar), h("span", "figure muted", call.outcome === "ok" ? duration(call.duration) : call.outcome.replace("_", " "))),
      h("div", "stack", h("p", "muted", facts.filter(Boolean).join(" · ")), call.args && code(call.args), call.error && code(call.error, "bad")))) };
  };
  const list = new LazyList({ kind: "waterfall", first: 100, step: 500, key: (_, i) => String(i), make });
  list.show(run.calls ?? []);
  return list.element;
}
