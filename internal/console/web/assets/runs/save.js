import { messageOf, post } from "../lib/api.js";
import { button, code, labelled, notice, whileBusy } from "../lib/controls.js";
import { openDialog } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";

/** Asks for a name, and makes a run's script a saved one. @param {string} run */
export function openSave(run) {
  const { body, close } = openDialog("Save the script of", run);
  const name = h("input", { name: "name", required: true, autocomplete: "off", placeholder: "count_open_tickets" });
  const [problem, submit] = [h("div", { role: "alert" }), h("button", "button primary", "Save")];

  async function save() {
    try {
      const { path } = await post(`runs/${encodeURIComponent(run)}/save`, { body: { name: name.value.trim() } });
      const done = button("Done", close, "primary");
      fill(body, h("p", "", "Agents can call it now. Edit this file to say what it does, and to give it arguments:"), code(path, "url"), h("div", "actions end", done));
      done.focus();
    } catch (error) {
      fill(problem, notice("bad", capitalised(messageOf(error))));
    }
  }
  fill(body, h("form", { class: "stack", onsubmit: (event) => (event.preventDefault(), whileBusy(submit, save)) },
    labelled("The tool's name", name), problem, h("div", "actions end", button("Cancel", close), submit)));
  name.focus();
}
