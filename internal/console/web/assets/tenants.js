import { addressOf } from "./lib/address.js";
import { Feed, messageOf, post, remove } from "./lib/api.js";
import { copyButton } from "./lib/clipboard.js";
import { badge, button, code, empty, heading, labelled, notice, panel, select, table, whileBusy } from "./lib/controls.js";
import { openDialog } from "./lib/dialog.js";
import { fill, h } from "./lib/dom.js";
import { balance, capitalised, day, number } from "./lib/format.js";
import { say } from "./lib/status.js";
import { savedText } from "./runs/outcome.js";

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, { tenant, session, signal }) {
  const title = heading("Tenants and keys", "Who may use what. Tenants are set in the configuration file, and keys here.");
  if (!session.hasTenants) {
    return fill(root, title, empty("tenants", "One user, no keys",
      h("p", "", "To serve several teams, each with its own tools, limits and keys, add tenants to the configuration file. The console then asks for an admin key."),
      code('tenants:\n  acme:\n    tools: ["tickets/*"]')));
  }
  const [tenantList, keyList] = [h("div"), h("div")];
  /** @type {Feed<{tenants: Tenant[], keys: Key[]}>} */
  const feed = new Feed("tenants", { signal }, (all) => {
    const tenants = all.tenants.filter(({ name }) => !tenant || name === tenant);
    const keys = all.keys.filter((key) => !tenant || key.tenant === tenant).reverse();
    fill(tenantList, tenants.length === 0 ? empty("tenants", "No tenants yet", h("p", "", "Add them under ", h("code", "", "tenants"), " in the configuration file."))
      : table([["Tenant"], ["Tools"], ["Skills", "wide-only"], ["Runs, 30 days", "figure wide-only"], ["Tokens saved", "figure wide-only"]], h("tbody", "", tenants.map(tenantRow))));
    fill(keyList, keys.length === 0 ? empty("lock", "No keys yet", h("p", "", "An agent needs a key of its tenant to connect."))
      : table([["Key"], ["For"], ["Created", "wide-only"], ["State"], [""]], h("tbody", "", keys.map((key) => keyRow(key, () => feed.load())))));
  });
  await feed.load();
  fill(root, title, panel("Tenants", "", tenantList),
    panel("Keys", button("New key", () => openNewKey(session.tenants ?? [], tenant, () => feed.load()), "small primary"), keyList));
}

/** @param {string[]} [list] */
const globs = (list) => (list ? h("div", "chips", list.map((glob) => badge(h("code", "", glob)))) : h("span", "muted", "none"));

/** @param {Tenant} tenant */
const tenantRow = ({ name, tools, skills, servers, totals }) => h("tr", "",
  h("td", "", h("a", { href: addressOf("servers", name) }, name), servers && h("p", "muted", `brings ${servers.join(", ")}`)),
  h("td", "", globs(tools)), h("td", "wide-only", globs(skills)),
  h("td", "figure wide-only", number(totals.runs)), h("td", "figure wide-only", savedText(balance(totals.tokens).saved)));

/** @type {(key: Key, reload: () => unknown) => HTMLElement} */
function keyRow(key, reload) {
  const ended = key.revoked ? "Revoked" : key.expires && new Date(key.expires) < new Date() ? "Expired" : "";
  const revoke = Object.assign(button("Revoke", () => openRevoke(key, reload), "small"), { ariaLabel: `Revoke ${key.id}` });
  return h("tr", { "data-key": key.id },
    h("td", "", h("code", "", key.id), h("p", "muted text", key.label)),
    h("td", "", key.tenant, h("p", key.tenant && "muted", key.role)), h("td", "wide-only", day(key.created)),
    h("td", "", ended ? badge(ended) : [badge("Active", "good"), key.expires && h("p", "muted", `until ${day(key.expires)}`)]), h("td", "figure", !ended && revoke));
}

/** @type {(key: Key, reload: () => unknown) => void} */
function openRevoke(key, reload) {
  const { body, close } = openDialog("Revoke the key", key.id);
  const revoke = async () => {
    await remove(`keys/${key.id}`).finally(close);
    say("good", `Revoked the key ${key.id}.`);
    await reload();
  };
  const effect = key.role === "admin" ? "Console sessions that it opened end at once, this one too if you signed in with it." : "Its requests and runs end within a second.";
  fill(body, h("p", "", effect, " This cannot be undone."), h("div", "actions end", button("Cancel", close), button("Revoke", revoke, "danger")));
}

/** @type {(tenants: string[], chosen: string, reload: () => unknown) => void} */
function openNewKey(tenants, chosen, reload) {
  const { body, close } = openDialog("New key", "");
  const tenant = select("Tenant", tenants.map((name) => [name, name]), chosen);
  const roles = [["agent", "Agent: all of the tenant's tools"], ["read-only", "Read-only: tools that only read"], ["admin", "Admin: the console and metrics"]];
  const role = select("Role", roles, tenants.length > 0 ? "agent" : "admin", (value) => (tenant.disabled = value === "admin"));
  const expires = select("Expires", [["", "Never"], ["1d", "In a day"], ["30d", "In 30 days"], ["90d", "In 90 days"], ["365d", "In a year"]], "");
  const label = h("input", { name: "label", maxlength: 60, autocomplete: "off", placeholder: "What it is for" });
  const [problem, submit] = [h("div", { role: "alert" }), h("button", "button primary", "Create")];

  async function create() {
    try {
      const { token } = await post("keys", { body: { role: role.value, tenant: role.value === "admin" ? "" : tenant.value, label: label.value, expires: expires.value } });
      const copy = copyButton(() => token);
      fill(body, h("p", "", "Keep this key now. Only its hash is stored, so it cannot be shown again."), code(token, "url"), h("div", "actions end", copy, button("Done", close, "primary")));
      copy.focus();
    } catch (error) {
      fill(problem, notice("bad", capitalised(messageOf(error))));
    }
    await reload();
  }
  fill(body, h("form", { class: "stack", onsubmit: (event) => (event.preventDefault(), whileBusy(submit, create)) },
    labelled("Role", role), h("div", "columns", labelled("Tenant", tenant), labelled("Expires", expires)), labelled("Label", label), problem,
    h("div", "actions end", button("Cancel", close), submit)));
  role.focus();
}
