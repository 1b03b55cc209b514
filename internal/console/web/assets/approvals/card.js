import { get, post } from "../lib/api.js";
import { badge, button, code, notice } from "../lib/controls.js";
import { fill, h, redrawer } from "../lib/dom.js";
import { bytes, capitalised, moment } from "../lib/format.js";
import { indent } from "../lib/json.js";
import { say } from "../lib/status.js";

/** @typedef {{approval: Approval, end?: ApprovalEnd}} Entry */

/** Larger arguments go to a file, since a browser takes seconds to lay them out. */
const largestInPage = 500_000;

/** @type {(entry: Entry, withTenant: boolean, reload: () => Promise<unknown>) => {element: HTMLElement, update: (entry: Entry) => void}} */
export function approvalCard(entry, withTenant, reload) {
  const { id, tool, size = 0, asker, ...approval } = entry.approval;
  const path = encodeURIComponent(id);
  const args = code(indent(approval.args), size ? "" : "whole");
  const verdict = h("div", "verdict");
  const drawVerdict = redrawer(verdict);
  let seenWhole = !size;

  /** @param {boolean} approve */
  async function decide(approve) {
    try {
      await post(`approvals/${path}`, { body: { approve } });
      say("good", `${approve ? "Approved" : "Denied"}: ${tool}.${entry.approval.asker.gone ? "" : " The run goes on when its agent resumes it."}`);
    } finally {
      await reload();
    }
  }

  async function openWhole() {
    const whole = (await get(`args/${path}`)).args;
    if (size <= largestInPage) {
      args.textContent = indent(whole);
      fill(shortened, notice("info", `These are all ${bytes(size)} of the arguments. Scroll to read them.`));
    } else {
      const href = URL.createObjectURL(new Blob([whole], { type: "application/json" }));
      h("a", { href, download: `${id}.json` }).click();
      URL.revokeObjectURL(href);
    }
    seenWhole = true;
    update(entry);
  }
  const shortened = h("div", "", !!size && h("div", "notice warn spread", `The arguments have ${bytes(size)}, and are shortened here. Read them whole before you approve.`,
    button(size <= largestInPage ? "Show all" : "Download all", openWhole, "small")));

  /** @param {Entry} latest */
  function update(latest) {
    entry = latest;
    const { end, approval: { asker: { gone } } } = latest;
    drawVerdict([end, gone, seenWhole], () => (end ? outcome(end) : [
      gone && h("p", "bad-text", `It cannot be approved, since ${gone}.`),
      button("Deny", () => decide(false)),
      Object.assign(button("Approve", () => decide(true), "primary"), { disabled: !!gone || !seenWhole }),
    ]));
  }

  /** @type {(name: string, value: import("../lib/dom.js").Child) => HTMLElement | false} */
  const fact = (name, value) => !!value && h("div", "", h("dt", "", name), h("dd", "", value));
  const element = h("div", { class: "card approval", "data-approval": id },
    h("header", "card-head", h("h2", "", h("code", "", tool)), h("div", "actions", approval.code && badge(h("code", "", approval.code), "warn"), h("code", "muted", id))),
    h("div", "card-body stack", approval.reason && h("p", "", approval.reason),
      approval.changed && notice("info", "This call was approved before, but its server's settings or its gates have changed since."),
      args, !!size && shortened,
      approval.holdsSecret && notice("warn", "The arguments hold a secret from the configuration. It shows as [redacted] here, and would be sent as it is."),
      h("dl", "asker", fact("Tenant", withTenant && approval.tenant), fact("User", approval.user),
        asker.key ? fact("Key", [asker.label && `${asker.label} `, h("code", "", asker.key)]) : fact("Caller", approval.caller),
        fact("Asked", moment(approval.asked)), fact("Expires", moment(approval.expires))),
      verdict));
  return { element, update };
}

/** @param {ApprovalEnd} end */
const outcome = ({ how, text, at }) => [
  text && h("p", { class: "muted", role: "status" }, capitalised(text), at && `, ${moment(at)}`, "."),
  how === "ended" ? badge("No longer waiting") : badge(capitalised(how), { approved: "good", denied: "bad" }[how]),
];
