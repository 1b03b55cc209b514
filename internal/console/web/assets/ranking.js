// Whether search uses its model. The first check reads the model's files, so no page waits for it.

import { addressOf } from "./lib/address.js";
import { Feed } from "./lib/api.js";
import { badge } from "./lib/controls.js";
import { fill, h } from "./lib/dom.js";

/** @type {(visit: Visit, render: (model: SearchModel) => import("./lib/dom.js").Child) => HTMLElement} */
function following({ signal }, render) {
  const element = h("div", "ranking");
  const feed = new Feed("model", { signal }, (/** @type {SearchModel} */ model) => fill(element, render(model)));
  // A failure shows at the next poll.
  feed.load().catch(() => {});
  feed.follow(3000);
  return element;
}

/** @param {SearchModel} model */
const verdict = ({ inUse, off }) => (inUse ? badge("Ranks by words and meaning", "good") : badge("Ranks by words alone", off ? "" : "warn"));

/** @param {Visit} visit */
export const rankingBadge = (visit) => following(visit, (model) => h("a", { href: addressOf("context") }, verdict(model)));

/** @param {Visit} visit */
export const rankingNote = (visit) => following(visit, (model) => h("div", "card-body stack", h("div", "", verdict(model)), h("p", "muted",
  model.inUse ? "The search model is in use, so a query also finds tools that say the same in other words."
    : model.off ? ["The search model is not in use, since ", h("code", "", "searchModel"), " is off."]
      : [`The search model is not in use: ${model.problem}. `, h("code", "", "codemode model fetch"), " gets it."])));
