import { button } from "./controls.js";
import { fill, h, newID } from "./dom.js";
import { markFocus } from "./focus.js";
import { icon } from "./icons.js";

/**
 * Opens a modal dialog, which the browser closes on Escape and which gives the focus back. Its
 * signal ends when it closes.
 * @param {string} title
 * @param {string} subject what it is about, in monospace
 * @param {string} [kind] more classes
 */
export function openDialog(title, subject, kind = "") {
  const id = newID();
  const body = h("div", "dialog-body");
  /** @returns {void} */
  const close = () => dialog.close();
  const dialog = h("dialog", { class: kind, "aria-labelledby": id },
    h("header", "dialog-head", h("h2", { id }, title, " ", h("code", "", subject)),
      h("button", { class: "icon-button", "aria-label": "Close", onclick: close }, icon("close"))), body);
  const restoreFocus = markFocus();
  const life = new AbortController();
  dialog.addEventListener("close", () => {
    life.abort();
    dialog.remove();
    restoreFocus();
  });
  document.body.append(dialog);
  dialog.showModal();
  return { body, close, signal: life.signal, isOpen: () => dialog.open };
}

/**
 * Asks before an action that cannot be undone.
 * @type {(title: string, subject: string, effect: string, verb: string, action: () => Promise<unknown>) => void}
 */
export function confirmDialog(title, subject, effect, verb, action) {
  const { body, close } = openDialog(title, subject);
  fill(body, h("p", "", effect), h("div", "actions end", button("Cancel", close), button(verb, () => action().finally(close), "danger")));
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}
