import { button } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

/**
 * @param {() => string} text
 * @param {string} [kind] more classes
 */
export function copyButton(text, kind = "") {
  const label = h("span", { class: "copy-label", "aria-live": "polite" }, "Copy");
  const element = button([icon("copy"), label], async () => {
    await copy(text(), element);
    label.textContent = "Copied";
    setTimeout(() => (label.textContent = "Copy"), 2000);
  }, kind);
  return element;
}

/** @type {(text: string, beside: HTMLElement) => Promise<void>} */
async function copy(text, beside) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page on plain HTTP, other than on loopback, has no clipboard API.
  const area = h("textarea", "unseen", text);
  beside.after(area);
  area.select();
  const copied = document.execCommand("copy");
  area.remove();
  beside.focus();
  if (!copied) throw new Error("the browser does not let this page use the clipboard");
}
