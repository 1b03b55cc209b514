import { messageOf } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

// The status line floats over the page, so that it moves nothing.
const line = /** @type {HTMLElement} */ (document.getElementById("status"));
let timer = 0;

export function dismiss() {
  clearTimeout(timer);
  fill(line);
}

/**
 * Says how an action went. Bad news stays until it is dismissed or replaced.
 * @param {"good" | "info" | "warn" | "bad"} tone
 * @param {string} text
 * @param {HTMLElement} [action]
 */
export function say(tone, text, action) {
  dismiss();
  fill(line, h("div", `toast ${tone}`, h("span", "dot"), h("span", "toast-text", text), action,
    h("button", { class: "icon-button", "aria-label": "Dismiss", onclick: dismiss }, icon("close"))));
  if (tone === "good") timer = setTimeout(dismiss, action ? 15_000 : 6000);
}

/** @param {unknown} error */
export function sayFailed(error) {
  if (!(error instanceof DOMException && error.name === "AbortError")) say("bad", `Failed: ${messageOf(error)}`);
}
