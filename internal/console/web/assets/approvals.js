import { Feed, post } from "./lib/api.js";
import { badge, button, code, empty, heading, notice } from "./lib/controls.js";
import { fill, h } from "./lib/dom.js";
import { moment } from "./lib/format.js";
import { indent } from "./lib/json.js";
import { LazyList } from "./lib/lazy.js";
import { say } from "./lib/status.js";

const poll = 1500;

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, { tenant, session, signal }) {
  // A card keeps its place once its call is settled. Otherwise the next one would slide under the
  // pointer, and a click could approve what nobody has read.
  /** @type {Map<string, Approval & {settled?: string}>} */
  const seen = new Map();
  const nothing = h("div");

  /** @param {Approval} approval */
  function make(approval) {
    /** @param {boolean} approve */
    const decide = async (approve) => {
      await post(`approvals/${encodeURIComponent(approval.id)}`, { body: { approve } });
      seen.set(approval.id, { ...approval, settled: approve ? "Approved" : "Denied" });
      draw();
      say("good", `${approve ? "Approved" : "Denied"}: ${approval.tool}. The run goes on when its agent resumes it.`);
    };
    const actions = h("div", "actions verdict", button("Deny", () => decide(false)), button("Approve", () => decide(true), "primary"));
    const element = h("div", "card approval",
      h("header", "card-head", h("h2", "", h("code", "", approval.tool)), approval.code && badge(h("code", "", approval.code), "warn")),
      h("div", "card-body stack", approval.reason && h("p", "", approval.reason), code(indent(approval.args), "whole"),
        approval.holdsSecret && notice("warn", "The arguments hold a secret from the configuration. It shows as [redacted] here, and would be sent as it is."),
        h("div", "spread", h("p", "muted", [session.hasTenants && approval.tenant, approval.caller, `asked ${moment(approval.asked)}`, `expires ${moment(approval.expires)}`].filter(Boolean).join(" · ")), actions)));
    /** @param {Approval & {settled?: string}} latest */
    const update = ({ settled }) => settled && fill(actions, badge(settled, { Approved: "good", Denied: "bad" }[settled]));
    return { element, update };
  }
  /** @type {LazyList<Approval & {settled?: string}>} */
  const cards = new LazyList({ kind: "stack", first: 20, step: 40, onScroll: true, key: ({ id }) => id, make });

  function draw() {
    cards.show([...seen.values()]);
    fill(nothing, seen.size === 0 && empty("approvals", "Nothing waits for approval", h("p", "", "A call shows here when a gate with ", h("code", "", "action: approve"), " stops it.")));
  }

  const feed = new Feed("approvals", { signal }, (/** @type {Approval[]} */ waiting) => {
    const ids = new Set(waiting.map(({ id }) => id));
    for (const approval of seen.values()) if (!ids.has(approval.id)) approval.settled ??= "No longer waiting";
    for (const approval of waiting) if (!seen.has(approval.id) && (!tenant || approval.tenant === tenant)) seen.set(approval.id, approval);
    draw();
  });
  await feed.load();
  fill(root, heading("Approvals", "Calls that wait for a person. An approval is for one call, with exactly these arguments."), nothing, cards.element);
  feed.follow(poll);
}
