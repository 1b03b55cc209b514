import { addressOf, readAddress } from "./lib/address.js";
import { Feed, keepToken, messageOf, remove } from "./lib/api.js";
import { button, empty, notice, select } from "./lib/controls.js";
import { closeDialogs } from "./lib/dialog.js";
import { fill, h, redrawer } from "./lib/dom.js";
import { capitalised } from "./lib/format.js";
import { icon } from "./lib/icons.js";
import { dismiss } from "./lib/status.js";
import * as servers from "./servers/page.js";

/** @typedef {{show: (root: HTMLElement, visit: Visit) => Promise<void>}} Page */

/** @satisfies {Record<string, (id: string) => Promise<Page>>} */
const pages = {
  servers: async () => servers,
  runs: (id) => (id ? import("./runs/run.js") : import("./runs/page.js")),
  playground: () => import("./playground.js"),
  skills: () => import("./skills.js"),
  approvals: () => import("./approvals.js"),
  tenants: () => import("./tenants.js"),
};
const names = /** @type {(keyof typeof pages)[]} */ (Object.keys(pages));
const sessionPoll = 3000;

/**
 * Shows the navigation, and the page that the address names, until the signal ends.
 * @param {HTMLElement} root
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export function showShell(root, session, signal) {
  const waiting = h("span", { class: "count", title: "Calls that wait for approval" });
  const links = names.map((name) => h("a", "", icon(name), capitalised(name), name === "approvals" && waiting));
  const picker = h("div", "picker");
  const drawPicker = redrawer(picker);
  const offline = h("div", { class: "offline", role: "alert" });
  const drawOffline = redrawer(offline);
  const main = h("main", { tabindex: -1 });
  let leaving = new AbortController();

  const signOut = async () => {
    await remove("session");
    keepToken("");
    dispatchEvent(new Event("signedout"));
  };
  fill(root, h("div", "shell",
    button("Skip to content", () => main.focus(), "skip"),
    h("header", "side",
      h("div", "brand", h("img", { src: "assets/logo.svg", alt: "", width: 24, height: 24 }), "codemode"),
      picker, h("nav", { "aria-label": "Pages" }, links),
      h("div", "side-foot", button([icon("leave"), h("span", "", "Sign out")], signOut, "quiet small"), h("span", { class: "version", title: "Version" }, session.version))),
    main), offline);

  function drawSession() {
    fill(waiting, session.approvals);
    const { tenants = [] } = session;
    const { tenant } = readAddress();
    drawPicker([tenants, tenant], () => tenants.length > 0 &&
      select("Tenant", [["", "All tenants"], ...tenants.map((name) => [name, name])], tenant, (name) => (location.hash = addressOf(readAddress().page, name))));
  }

  async function route() {
    leaving.abort();
    leaving = new AbortController();
    closeDialogs();
    dismiss();
    const { page, id, tenant } = readAddress();
    const name = names.find((known) => known === page) ?? "servers";
    const visit = { session, tenant, id, signal: AbortSignal.any([signal, leaving.signal]) };
    links.forEach((link, i) => Object.assign(link, { href: addressOf(names[i]), ariaCurrent: names[i] === name ? "page" : null }));
    links[names.indexOf(name)].scrollIntoView({ block: "nearest", inline: "nearest" });
    drawSession();
    document.title = `${capitalised(name)} · codemode`;
    const content = h("div", `page ${name}`);
    fill(main, content);
    scrollTo(0, 0);
    try {
      await (await pages[name](id)).show(content, visit);
    } catch (error) {
      if (!visit.signal.aborted) fill(content, empty(name, "This page cannot be shown", h("p", "", capitalised(messageOf(error))), button("Try again", route)));
    }
  }

  addEventListener("hashchange", route, { signal });
  route();
  new Feed("session", { signal }, (/** @type {Session} */ latest) => {
    if (!latest.signedIn) return void dispatchEvent(new Event("signedout"));
    session = latest;
    drawSession();
  }).follow(sessionPoll, (problem) => drawOffline(problem, () => problem && notice("bad", `What you see may be out of date: ${problem}.`)));
}
