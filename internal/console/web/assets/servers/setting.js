import { badge, toggle, whileBusy } from "../lib/controls.js";
import { h, redrawer } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

/**
 * The switch of a server or a tool with room for its spinner, and the tag that says who turned it off.
 * @param {string} name
 * @param {(on: boolean) => Promise<void>} turn
 */
export function setting(name, turn) {
  const control = toggle(name, turn);
  const tag = h("span", "origin");
  const drawTag = redrawer(tag);
  const reset = () => {
    control.focus();
    whileBusy(control, () => turn(true));
  };
  return {
    element: h("span", "setting", control, h("span", "spinner")),
    tag,
    /** @param {SetIn | undefined} off */
    update(off) {
      control.ariaChecked = String(!off);
      control.classList.toggle("locked", off === "file");
      drawTag(off, () => off && (off === "file"
        ? badge([icon("lock"), "off in file"], "", "Only the configuration file can turn this on")
        : h("button", { class: "badge info", title: "Reset", "aria-label": `Off in console: reset ${name}`, onclick: reset }, "off in console", icon("reset"))));
    },
  };
}
