import { Feed } from "../lib/api.js";
import { button, code, heading, notice, panel, running, select } from "../lib/controls.js";
import { fill, h, redrawer } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { LazyList } from "../lib/lazy.js";
import { needTenant } from "../lib/tenant.js";
import { rankingBadge } from "../ranking.js";
import { answerView } from "../result/answer.js";
import { executeForm, searchForm } from "./forms.js";
import { execute, resume, save, search, stop, work } from "./work.js";

/** @import {Attempt} from "./work.js" */

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, visit) {
  const { tenant, session, signal } = visit;
  const lead = `Search and execute, as ${tenant ? `an agent of ${tenant}` : "the agent"} gets them. Calls are real, and gates hold.`;
  if (session.hasTenants && !tenant) return fill(root, heading("Playground", lead), needTenant(visit, "playground", "Choose the tenant to act as"));

  const role = () => ({ tenant, readOnly: session.hasTenants ? work.readOnly : "" });
  const searching = searchForm((body) => search(role(), body));
  const executing = executeForm((script) => execute(role(), script));
  const found = h("div", "stack found");
  const drawFound = redrawer(found);
  /** @type {LazyList<Attempt>} */
  const attempts = new LazyList({ kind: "stack attempts", first: 10, step: 10, key: ({ key }) => key, make: (attempt) => attemptView(attempt, signal) });

  function draw() {
    const asked = JSON.stringify(work.search?.role) === JSON.stringify(role()) ? work.search : undefined;
    drawFound(asked, () => asked && (asked.answer ? answerView(asked.answer, "raw") : asked.problem ? failure(asked.problem) : running("Searching…")));
    const ours = work.attempts.filter((attempt) => attempt.role.tenant === tenant);
    attempts.show(ours);
    executing.submit.ariaBusy = ours.some(({ doing }) => doing) ? "true" : null;
  }

  /** @param {string} readOnly */
  function chooseKind(readOnly) {
    work.readOnly = readOnly;
    save();
  }

  addEventListener("work", draw, { signal });
  draw();
  fill(root,
    heading("Playground", lead, session.hasTenants && select("Kind of key", [["", "Agent key"], ["true", "Read-only key"]], work.readOnly, chooseKind)),
    h("div", "bench",
      h("div", "stack", panel("search", rankingBadge(visit), h("div", "card-body", searching.element)), found),
      h("div", "stack", panel("execute", "", h("div", "card-body", executing.element)), attempts.element)));
}

/** @param {string} problem */
const failure = (problem) => notice("bad", capitalised(problem), ".");

/** @type {(attempt: Attempt, signal: AbortSignal) => {element: HTMLElement, update: () => void}} */
function attemptView(attempt, signal) {
  /** Follows the approvals for as long as the run is parked. @type {AbortController | undefined} */
  let watch;
  let settled = false;
  /** @param {boolean} parked */
  function watchApproval(parked) {
    if (parked === !!watch) return;
    watch?.abort();
    watch = parked ? new AbortController() : undefined;
    settled = false;
    if (!watch) return;
    /** @type {Feed<{waiting: Approval[], behind: number}>} */
    const feed = new Feed("approvals", { query: { tenant: attempt.role.tenant }, signal: AbortSignal.any([signal, watch.signal]) }, ({ waiting, behind }) => {
      settled = behind === 0 && !waiting.some(({ run }) => run === attempt.id);
      update();
    });
    feed.follow();
  }

  const [script, controls, result] = [h("div", "stack"), h("div", "stack"), h("div", "stack")];
  const [drawScript, drawControls, drawResult] = [script, controls, result].map(redrawer);
  function update() {
    const { id, doing, answer, problem } = attempt;
    watchApproval(!!id && !doing && answer?.run?.status === "awaiting_approval");
    const differs = attempt.code !== work.fields.code && !!(id || doing);
    drawScript(differs, () => differs && h("details", "", h("summary", "muted", "This run has an earlier script"), code(attempt.code)));
    const progress = doing === "stopping" ? "Stopping…" : doing && answer?.run?.status === "awaiting_approval" ? "Waiting for the decision, and then running…" : doing && "Running…";
    drawControls([progress, !!(id || doing), problem, settled], () => [
      settled && notice("info", "Its call no longer waits for a decision. Resume the run to go on."),
      problem && failure(problem),
      progress ? h("div", "spread", running(progress), doing !== "stopping" && button("Stop", () => stop(attempt), "small"))
        : id && h("div", "actions", button("Resume", () => resume(attempt)), button("Cancel the run", () => stop(attempt))),
    ]);
    drawResult(answer, () => answer && answerView(answer, "raw"));
  }
  return { element: h("div", { class: "stack", "data-attempt": attempt.key }, script, controls, result), update };
}
