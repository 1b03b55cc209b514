import { segments } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { indent, parseExact } from "../lib/json.js";
import { typeOf } from "../result/members.js";
import { argumentForm } from "./form.js";

/**
 * One set of arguments, edited as a form or as JSON. A change of mode carries every edit over, and
 * is refused while there is one that the other mode could not show.
 * @param {string} schemaText
 * @param {(problems: string[]) => void} onChange
 */
export function argumentEditor(schemaText, onChange) {
  const schema = parseExact(schemaText);
  let form = argumentForm(schema, "{}");
  let inForm = !form.isEmpty;
  /** Whether the mode that is not in view lacks an edit. */
  let behind = false;
  const editor = h("textarea", { class: "mono editor", rows: 4, spellcheck: "false", "aria-label": "Arguments as JSON" }, "{}");
  const element = h("div", { class: "arguments", oninput: () => ((behind = true), check()) }, inForm ? form.element : editor);
  const modes = segments("Mode", { form: "Form", json: "JSON" }, inForm ? "form" : "json", (mode) => (mode === "form") !== inForm && changeMode());

  const typed = () => (editor.value.trim() ? editor.value : "{}");
  const problems = () => (inForm ? form.problems() : typeOf(typed()) === "object" ? [] : [{ text: "The text is not a JSON object", unwritten: true }]);
  const check = () => onChange(problems().map(({ text }) => text));

  function changeMode() {
    const obstacles = problems().filter(({ unwritten }) => unwritten);
    if (obstacles.length > 0) {
      modes.choose(inForm ? "form" : "json");
      return onChange(obstacles.map(({ text }) => `${text}; mend or clear it before you change the mode`));
    }
    if (behind && inForm) editor.value = indent(form.json());
    else if (behind) form = argumentForm(schema, typed());
    behind = false;
    inForm = !inForm;
    fill(element, inForm ? form.element : editor);
    check();
  }

  return { element, modes, check, json: () => (inForm ? form.json() : typed()) };
}
