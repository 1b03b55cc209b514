import { chooseTenant } from "./address.js";
import { button, empty } from "./controls.js";
import { h, redrawer } from "./dom.js";

/**
 * Stands in for a page that makes no sense under All tenants.
 * @type {(visit: Visit, icon: import("./icons.js").IconName, title: string) => HTMLElement}
 */
export function needTenant(visit, icon, title) {
  const shortcuts = 12;
  const element = h("div");
  const draw = redrawer(element);
  const update = () => {
    const { tenants = [] } = visit.session;
    draw(tenants, () => (tenants.length === 0
      ? empty(icon, "No tenants yet", h("p", "", "Add one under ", h("code", "", "tenants"), " in the configuration file."))
      : empty(icon, title, h("div", "actions choices", tenants.slice(0, shortcuts).map((name) => button(name, () => chooseTenant(name)))),
        tenants.length > shortcuts && h("p", "", "The others are in the list of tenants beside the pages."))));
  };
  addEventListener("session", update, { signal: visit.signal });
  update();
  return element;
}
