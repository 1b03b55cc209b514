import { Feed, get } from "../lib/api.js";
import { empty, heading, notice } from "../lib/controls.js";
import { fill, h, redrawer } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { LazyList } from "../lib/lazy.js";
import { approvalCard } from "./card.js";

/** @import {Entry} from "./card.js" */

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, { tenant, session, signal }) {
  // A card keeps its place once its call is settled. Otherwise the next one would slide under the
  // pointer, and a click could approve what nobody has read.
  /** @type {Map<string, Entry>} */
  const seen = new Map();
  const foot = h("div");
  const drawFoot = redrawer(foot);
  let behind = 0;
  /** @type {LazyList<Entry>} */
  const cards = new LazyList({ kind: "stack", first: 20, step: 40, onScroll: true, key: ({ approval }) => approval.id,
    make: (entry) => approvalCard(entry, session.hasTenants, () => feed.load()) });

  function draw() {
    cards.show([...seen.values()]);
    drawFoot([seen.size === 0, behind], () => [
      seen.size === 0 && empty("approvals", "Nothing waits for approval", h("p", "", "A call shows here when a gate with ", h("code", "", "action: approve"), " stops it.")),
      behind > 0 && notice("info", `Behind these, ${count(behind, "later call")} will show as the earlier ones of their tenant are decided.`),
    ]);
  }

  /** @param {Entry} entry */
  async function settle(entry) {
    entry.end = { how: "ended", text: "" };
    const unknown = { how: "ended", text: "codemode audit says who decided" };
    entry.end = await get(`decisions/${encodeURIComponent(entry.approval.id)}`, { signal }).catch(() => unknown);
    draw();
  }

  /** @type {Feed<{waiting: Approval[], behind: number}>} */
  const feed = new Feed("approvals", { query: { tenant }, signal }, (latest) => {
    const ids = new Set(latest.waiting.map(({ id }) => id));
    for (const [id, entry] of seen) if (!ids.has(id) && !entry.end) settle(entry);
    for (const approval of latest.waiting) seen.set(approval.id, { approval });
    behind = latest.behind;
    draw();
  });
  await feed.load();
  fill(root, heading("Approvals", "Calls that wait for a person. An approval is for one call, with exactly these arguments."), cards.element, foot);
  feed.follow();
}
