import { addressOf, chooseTenant, readAddress } from "./lib/address.js";
import { Feed, keepToken, messageOf, outages, remove } from "./lib/api.js";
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
  playground: () => import("./playground/page.js"),
  context: () => import("./context.js"),
  skills: () => import("./skills.js"),
  scripts: () => import("./scripts.js"),
  approvals: () => import("./approvals/page.js"),
  tenants: () => import("./tenants/page.js"),
};
const names = /** @type {(keyof typeof pages)[]} */ (Object.keys(pages));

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
    // Nothing that was typed or shown stays behind for the next person.
    sessionStorage.clear();
    location.reload();
  };
  fill(root, h("div", "shell",
    button("Skip to content", () => main.focus(), "skip"),
    h("header", "side",
      h("div", "brand", h("img", { src: "assets/logo.svg", alt: "", width: 24, height: 24 }), "codemode"),
      picker, h("nav", { "aria-label": "Pages" }, links),
      h("div", "side-foot", button([icon("leave"), h("span", "leave", "Sign out")], signOut, "quiet small"), h("span", { class: "version", title: "Version" }, session.version))),
    main), offline);

  /** @param {string} tenant */
  const isMissing = (tenant) => tenant !== "" && !session.tenants?.includes(tenant);

  function drawSession() {
    const { tenant } = readAddress();
    const { approvals = {} } = session;
    const counts = Object.entries(approvals).filter(([name]) => !tenant || name === tenant);
    fill(waiting, counts.reduce((sum, [, calls]) => sum + calls, 0) || "");
    const choices = (session.tenants ?? []).map((name) => [name, name]);
    if (isMissing(tenant)) choices.push([tenant, `${tenant} (not configured)`]);
    drawPicker([choices, tenant], () => choices.length > 0 && select("Tenant", [["", "All tenants"], ...choices], tenant, chooseTenant));
  }

  async function route() {
    leaving.abort();
    leaving = new AbortController();
    closeDialogs();
    dismiss();
    const { page, id, tenant, params } = readAddress();
    const name = names.find((known) => known === page) ?? "servers";
    const visit = { session, tenant, id, params, signal: AbortSignal.any([signal, leaving.signal]) };
    links.forEach((link, i) => Object.assign(link, { href: addressOf(names[i]), ariaCurrent: names[i] === name ? "page" : null }));
    drawSession();
    document.title = `${capitalised(name)} · codemode`;
    const content = h("div", `page ${name}`);
    fill(main, content);
    scrollTo(0, 0);
    if (isMissing(tenant)) return fill(content, missingTenant(tenant));
    try {
      await (await pages[name](id)).show(content, visit);
    } catch (error) {
      if (!visit.signal.aborted) fill(content, empty(name, "This page cannot be shown", h("p", "", capitalised(messageOf(error))), button("Try again", route)));
    }
  }

  const feed = new Feed("session", { signal }, (/** @type {Session} */ latest) => {
    if (!latest.signedIn) return void dispatchEvent(new Event("signedout"));
    const { tenant } = readAddress();
    const wasMissing = isMissing(tenant);
    Object.assign(session, { tenants: undefined, approvals: undefined }, latest);
    if (isMissing(tenant) !== wasMissing) route();
    drawSession();
    dispatchEvent(new Event("session"));
  });
  addEventListener("hashchange", route, { signal });
  addEventListener("health", () => {
    const [problem] = outages.values();
    drawOffline(problem, () => problem && notice("bad", `What you see may be out of date: ${problem}.`));
  }, { signal });
  route();
  feed.follow();
}

/** @param {string} tenant */
const missingTenant = (tenant) => empty("tenants", `There is no tenant “${tenant}”`,
  h("p", "", "It is not in the configuration file, or no longer. Its runs and keys still show under All tenants."), button("Show all tenants", () => chooseTenant("")));
