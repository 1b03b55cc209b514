import { get, messageOf, post } from "../lib/api.js";
import { button, labelled, notice, running, segments, select } from "../lib/controls.js";
import { openDialog } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { indent, isRecord, parseExact } from "../lib/json.js";
import { answerView, isUnfinished } from "../result/answer.js";
import { markdown } from "../result/markdown.js";
import { argumentForm } from "./form.js";
import { nameOf } from "./model.js";
import { parametersOf } from "./schema.js";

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
    fill(body, detail.description && h("div", { class: "about", tabindex: 0 }, markdown(detail.description)), tenant,
      trial(detail, (given) => post("try", { query, body: given, signal })));
    /** @type {HTMLElement | null} */ (body.querySelector(".arguments :is(input, textarea, button)"))?.focus();
  } catch (error) {
    fill(body, failure(error));
  }
}

/** @param {unknown} error */
const failure = (error) => notice("bad", capitalised(messageOf(error)));

/**
 * @param {ToolDetail} detail
 * @param {(given: {args?: string, resume?: string}) => Promise<Answer>} call
 */
function trial(detail, call) {
  const parameters = parametersOf(parseExact(detail.schema));
  const form = argumentForm(parameters, check);
  let typed = false;
  const editor = h("textarea", { class: "mono editor", rows: 4, spellcheck: "false", "aria-label": "Arguments as JSON", oninput: () => ((typed = true), check()) });
  const [entry, problems, question, result] = [h("div", "arguments"), h("ul", { class: "problems", "aria-live": "polite" }), h("div", { role: "alert" }), h("div", "stack")];
  const run = button("Run", () => (detail.readOnly ? start() : ask()), "primary");
  /** @type {"form" | "json"} */
  let mode = parameters.length > 0 ? "form" : "json";
  let busy = false;

  /** @param {typeof mode} chosen */
  function setMode(chosen) {
    mode = chosen;
    if (!typed) editor.value = indent(form.json());
    fill(entry, mode === "form" ? form.element : editor);
    check();
  }

  function check() {
    const found = mode === "form" ? form.problems() : isRecord(parseExact(editor.value)) ? [] : ["The text is not a JSON object"];
    fill(problems, found.map((problem) => h("li", "", problem)));
    // A yes is for the arguments that were in view.
    fill(question);
    run.disabled = found.length > 0;
  }

  function ask() {
    if (busy) return;
    const cancel = button("Cancel", () => (fill(question), run.focus()), "small");
    fill(question, h("div", "notice warn question", h("span", "", detail.destructive ? "This tool may delete or overwrite data. Run it for real?" : "This tool may change data. Run it for real?"),
      h("div", "actions", cancel, button("Yes, run it", () => (fill(question), run.focus(), start()), "small danger"))));
    cancel.focus();
  }

  const start = () => send({ args: mode === "form" ? form.json() : editor.value });

  /** @param {Parameters<typeof call>[0]} given */
  async function send(given) {
    if (busy) return;
    busy = true;
    fill(result, running("Running…"));
    try {
      const answer = await call(given);
      fill(result, answerView(answer, "formatted"), isUnfinished(answer) && h("div", "", button("Resume", () => send({ resume: answer.run?.id }))));
    } catch (error) {
      fill(result, failure(error));
    }
    busy = false;
    result.scrollIntoView({ block: "nearest" });
  }

  setMode(mode);
  return [
    h("div", "spread", h("h3", "", "Arguments"), segments("Mode", { form: "Form", json: "JSON" }, mode, setMode)),
    entry, h("div", "dialog-foot", problems, run), question, result,
  ];
}
