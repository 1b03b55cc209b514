import { get, messageOf, post } from "../lib/api.js";
import { button, labelled, notice, running, select } from "../lib/controls.js";
import { openDialog } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { say } from "../lib/status.js";
import { answerView, isUnfinished } from "../result/answer.js";
import { markdown } from "../result/markdown.js";
import { argumentEditor } from "./arguments.js";
import { nameOf } from "./model.js";

/** @typedef {{tenant: string, server: string, tool: string}} Target */

/** @type {(visit: Visit, server: Server, tool: Tool) => Promise<void>} */
export async function openTrial(visit, server, tool) {
  const { body, signal } = openDialog("Try", nameOf(server, tool.name), "wide");
  const query = { tenant: visit.tenant, server: server.name, tool: tool.name };
  fill(body, running("Loading…"));
  try {
    const detail = await get("tool", { query, signal });
    // At the top level of a configuration with tenants there is no agent whose part to play.
    const { tenants = [] } = visit.session;
    if (!visit.tenant && tenants.length > 0) query.tenant = tenants[0];
    const tenant = query.tenant !== visit.tenant && labelled("Run as the tenant", select("Run as the tenant", tenants.map((name) => [name, name]), query.tenant, (name) => (query.tenant = name)));
    fill(body, detail.description && h("div", { class: "about", tabindex: 0 }, markdown(detail.description)), tenant, trial(detail, query, signal));
    /** @type {HTMLElement | null} */ (body.querySelector(".arguments :is(input, textarea, .switch, .chip)"))?.focus();
  } catch (error) {
    fill(body, failure(error));
  }
}

/** @param {unknown} error */
const failure = (error) => notice("bad", capitalised(messageOf(error)));

/**
 * Makes the call and stays with it through any wait for approval. When the signal ends, so does the call.
 * @param {Target} query
 * @param {string} args
 * @param {AbortSignal} signal
 * @param {(answer: Answer) => void} onWait
 * @returns {Promise<Answer>}
 */
async function call(query, args, signal, onWait) {
  /** @type {Answer} */
  let answer = await post("try", { query, body: { args }, signal });
  try {
    for (let turn = 0; isUnfinished(answer); turn++) {
      onWait(answer);
      // A codemode that is stopping answers at once.
      if (turn > 0) await new Promise((resolve) => setTimeout(resolve, 250));
      answer = await post("try", { query, body: { resume: answer.run?.id }, signal });
    }
  } catch (error) {
    // codemode cancels the call of a request that is given up, but this one may not have reached it.
    const last = await post("execute", { query, body: { cancel: answer.run?.id } });
    if (last.run?.error === "cancelled") throw error;
    return last;
  }
  return answer;
}

/** @type {(detail: ToolDetail, target: Target, closed: AbortSignal) => HTMLElement[]} */
function trial(detail, target, closed) {
  const [problems, question, result] = [h("ul", { class: "problems", "aria-live": "polite" }), h("div", { role: "alert" }), h("div", "stack")];
  const run = button("Run", () => (detail.readOnly ? start() : ask()), "primary");
  const args = argumentEditor(detail.schema, (found) => {
    fill(problems, found.map((problem) => h("li", "", problem)));
    // A yes is for the arguments that were in view.
    fill(question);
    run.disabled = found.length > 0;
  });
  let busy = false;

  function ask() {
    if (busy) return;
    const cancel = button("Cancel", () => (fill(question), run.focus()), "small");
    fill(question, h("div", "notice warn question", h("span", "", detail.destructive ? "This tool may delete or overwrite data. Run it for real?" : "This tool may change data. Run it for real?"),
      h("div", "actions", cancel, button("Yes, run it", () => (fill(question), run.focus(), start()), "small danger"))));
    cancel.focus();
  }

  async function start() {
    if (busy) return;
    busy = true;
    const stopped = new AbortController();
    /** @param {string} text */
    const waiting = (text) => h("div", "spread", running(text), button("Stop", () => stopped.abort(), "small"));
    /** @param {Answer} answer */
    const onWait = (answer) => fill(result, waiting("The call goes on by itself once it is approved. Closing this dialog withdraws it."), answerView(answer, "raw"));
    const ended = "The call was cancelled. If it had reached its server, it may still take effect.";
    fill(result, waiting("Running…"));
    try {
      const answer = await call({ ...target }, args.json(), AbortSignal.any([closed, stopped.signal]), onWait);
      if (closed.aborted) say("warn", "The call ended before it could be withdrawn. Runs shows how.");
      fill(result, answerView(answer, "formatted"));
    } catch (error) {
      const cancelled = error instanceof DOMException && error.name === "AbortError";
      if (closed.aborted) say("warn", cancelled ? ended : `The call may still be waiting: ${messageOf(error)}.`);
      fill(result, cancelled ? notice("info", ended) : failure(error));
    }
    busy = false;
    result.scrollIntoView({ block: "nearest" });
  }

  args.check();
  return [h("div", "spread", h("h3", "", "Arguments"), args.modes), args.element, h("div", "dialog-foot", problems, run), question, result];
}
