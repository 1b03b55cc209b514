import { addressOf } from "../lib/address.js";
import { Feed } from "../lib/api.js";
import { badge, button, code, empty, heading, panel } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { balance, number } from "../lib/format.js";
import { liveTable } from "../lib/table.js";
import { savedText } from "../runs/outcome.js";
import { keyTable, openNewKey } from "./keys.js";
import { userTable } from "./users.js";

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, visit) {
  const { tenant, session, signal } = visit;
  const title = heading("Tenants", "Who may use what. Tenants are set in the configuration file, and keys here.");
  const users = userTable(visit);
  if (!session.hasTenants) {
    await users.feed.load();
    fill(root, title, empty("tenants", "One user, no keys",
      h("p", "", "To serve several teams, each with its own tools, limits and keys, add tenants to the configuration file. The console then asks for an admin key."),
      code('tenants:\n  acme:\n    tools: ["tickets/*"]')), panel("Sign-ins", "", users.element));
    return void users.feed.follow();
  }
  const tenants = liveTable({
    columns: [["Tenant"], ["Tools", "wide-only"], ["Skills", "wide-only"], ["Runs, 30 days", "figure"], ["Tokens saved", "figure"]], kind: "tenant",
    key: ({ name }) => name, cells: tenantCells, words: ({ name, tools = [], servers = [] }) => [name, ...tools, ...servers],
    nothing: empty("tenants", "No tenants yet", h("p", "", "Add them under ", h("code", "", "tenants"), " in the configuration file.")),
  });
  const reload = () => Promise.all([feed.load(), users.feed.load()]);
  const keys = keyTable(reload);
  /** @type {Feed<{tenants: Tenant[], keys: Key[]}>} */
  const feed = new Feed("tenants", { signal }, (all) => {
    tenants.show(all.tenants.filter(({ name }) => !tenant || name === tenant));
    keys.show(all.keys.filter((key) => !tenant || key.tenant === tenant).reverse());
  });
  await reload();
  fill(root, title, panel("Tenants", tenants.search, tenants.element),
    panel("Keys", [keys.search, button("New key", () => openNewKey(session.tenants ?? [], tenant, reload), "small primary")], keys.element),
    panel("Users", users.search, users.element));
  feed.follow();
  users.feed.follow();
}

/** @param {string[]} [list] */
const globs = (list) => (list ? h("div", "chips", list.map((glob) => badge(h("code", "", glob)))) : h("span", "muted", "none"));

/** @param {Tenant} tenant */
const tenantCells = ({ name, tools, skills, servers, totals }) => [
  h("td", "", h("a", { href: addressOf("servers", name) }, name), servers && h("p", "muted", `brings ${servers.join(", ")}`), h("div", "narrow-only", globs(tools))),
  h("td", "wide-only", globs(tools)), h("td", "wide-only", globs(skills)),
  h("td", "figure", number(totals.runs)), h("td", "figure", savedText(balance(totals.tokens).saved)),
];
