import { keepInAddress } from "./lib/address.js";
import { Feed } from "./lib/api.js";
import { badge, code, heading, panel, select, table } from "./lib/controls.js";
import { fill, h, redrawer } from "./lib/dom.js";
import { count, number } from "./lib/format.js";
import { LazyList } from "./lib/lazy.js";
import { sayFailed } from "./lib/status.js";
import { needTenant } from "./lib/tenant.js";
import { rankingNote } from "./ranking.js";

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, visit) {
  const { tenant, session, params, signal } = visit;
  const lead = "What an agent is told before its first message, and why.";
  const ranking = panel("Search", "", rankingNote(visit));
  if (session.hasTenants && !tenant) return fill(root, heading("Context", lead), needTenant(visit, "context", "Choose the tenant whose agents to look at"), ranking);

  const [picker, total, share, signatures] = [h("div"), h("span", "muted"), h("span", "muted"), h("div")];
  const [drawPicker, drawSignatures] = [picker, signatures].map(redrawer);
  /** @type {LazyList<Context["parts"][number]>} */
  const parts = new LazyList({ kind: "rows", first: 20, step: 100, key: ({ name }) => name, make: partView });

  /** @param {string} caller */
  function choose(caller) {
    keepInAddress({ caller });
    feed.ask({ tenant, caller }).catch(sayFailed);
  }

  /** @type {Feed<Context>} */
  const feed = new Feed("context", { query: { tenant, caller: params.get("caller") ?? "" }, signal }, (view) => {
    drawPicker([view.callers, view.caller], () => session.hasTenants && select("Caller", view.callers.map(({ id, shown }) => [id, shown]), view.caller, choose));
    const pinned = view.parts.length > 3;
    fill(total, `${count(view.tokens, "token")}; the limit is ${number(view.limit)}${pinned ? ", and pinned tools come on top" : ""}`);
    fill(share, `${number(view.signatures.filter(({ text }) => text).length)} of ${count(view.tools, "tool")}${pinned ? ", besides the pinned" : ""}`);
    parts.show(view.parts);
    drawSignatures([view.signatures, view.tools], () => signatureTable(view));
  });
  await feed.load();
  fill(root, heading("Context", lead, session.hasTenants && picker), panel("Always on", total, parts.element), ranking, panel("Signatures that need no search", share, signatures),
    h("p", "muted", "This is what a new conversation would get now, by the use of the last 30 days. One that is open keeps its signatures. Without a session, use counts from the next day in UTC."));
  feed.follow(3000);
}

/** @param {Context["parts"][number]} part */
function partView({ name }) {
  const [summary, body] = [h("summary"), h("div", "card-body")];
  const [drawSummary, drawBody] = [summary, body].map(redrawer);
  /** @param {Context["parts"][number]} part */
  const update = ({ why, text, tokens }) => {
    drawSummary([why, tokens], () => [h("span", "row-name", h("code", "", name), h("span", "muted", why)), h("span", "figure", count(tokens, "token"))]);
    drawBody(text, () => code(text));
  };
  return { element: h("div", { "data-part": name }, h("details", "", summary, body)), update };
}

/** @param {Context} view */
function signatureTable({ signatures, tools }) {
  if (signatures.length === 0) {
    return h("p", "card-body muted", tools === 0 ? "This caller has no other tools, or its servers have not listed them yet."
      : "None yet. The catalog is too large to show whole, so the tools that this caller uses will show here.");
  }
  return table([["Signature"], ["Why"]], h("tbody", "", signatures.map(({ tool, text, why }) => h("tr", { "data-signature": tool },
    h("td", "signature", h("code", "", text ?? tool), !text && [" ", badge("No room", "warn")]), h("td", "muted why", why)))));
}
