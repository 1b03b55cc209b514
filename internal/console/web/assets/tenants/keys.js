import { messageOf, post, remove } from "../lib/api.js";
import { copyButton } from "../lib/clipboard.js";
import { badge, button, code, empty, labelled, notice, select, whileBusy } from "../lib/controls.js";
import { confirmDialog, openDialog } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { capitalised, day } from "../lib/format.js";
import { say } from "../lib/status.js";
import { liveTable } from "../lib/table.js";

const states = { active: ["Active", "good"], revoked: ["Revoked", ""], expired: ["Expired", ""], no_tenant: ["No tenant", "warn"] };

/** @param {() => Promise<unknown>} reload */
export const keyTable = (reload) => liveTable({
  columns: [["Key"], ["For", "wide-only"], ["Created", "wide-only"], ["State"], [""]], kind: "key",
  key: (/** @type {Key} */ { id }) => id,
  cells: (key) => keyCells(key, reload),
  words: ({ id, label, tenant, user, role, state }) => [id, label, tenant, user, role, state],
  nothing: empty("lock", "No keys yet", h("p", "", "An agent needs a key of its tenant to connect.")),
});

/** @type {(key: Key, reload: () => Promise<unknown>) => HTMLElement[]} */
function keyCells(key, reload) {
  const ended = key.state === "revoked" || key.state === "expired";
  const revoke = Object.assign(button("Revoke", () => openRevoke(key, reload), "small"), { ariaLabel: `Revoke ${key.id}` });
  const [state, tone] = states[key.state];
  return [
    h("td", "", h("code", "", key.id), h("p", "muted text", key.label), h("p", "muted narrow-only holder", [key.user, key.tenant, key.role].filter(Boolean).join(", "))),
    h("td", "holder wide-only", key.user || key.tenant, h("p", key.tenant && "muted", key.user && `${key.tenant}, `, key.role)),
    h("td", "wide-only", day(key.created)),
    h("td", "", badge(state, tone), !ended && key.expires && h("p", "muted", `until ${day(key.expires)}`)),
    h("td", "figure", !ended && revoke),
  ];
}

/** @type {(key: Key, reload: () => Promise<unknown>) => void} */
function openRevoke(key, reload) {
  const effect = key.role === "admin" ? "Console sessions that it opened end at once, this one too if you signed in with it." : "Its requests and runs end within a second.";
  confirmDialog("Revoke the key", key.id, `${effect} This cannot be undone.`, "Revoke", async () => {
    await remove(`keys/${key.id}`);
    say("good", `Revoked the key ${key.id}.`);
    await reload();
  });
}

/** Ends a key whose dialog was closed before it could be shown. @param {string} id */
const withdraw = (id) => remove(`keys/${id}`).then(
  () => say("warn", `The key ${id} was already being made when you closed the dialog. Nobody has seen it, so it is revoked.`),
  (error) => say("bad", `The key ${id} was made, but never shown. Revoke it yourself, since ${messageOf(error)}.`));

/** @type {(tenants: string[], chosen: string, reload: () => Promise<unknown>) => void} */
export function openNewKey(tenants, chosen, reload) {
  const { body, close, isOpen } = openDialog("New key", "");
  const tenant = select("Tenant", tenants.map((name) => [name, name]), chosen);
  const user = h("input", { name: "user", autocomplete: "off", autocapitalize: "off", spellcheck: "false", placeholder: "Empty for a key of the whole tenant" });
  const roles = [["agent", "Agent: all of the tenant's tools"], ["read-only", "Read-only: tools that only read"], ["admin", "Admin: the console and metrics"]];
  const role = select("Role", roles, tenants.length > 0 ? "agent" : "admin", fitRole);
  const expires = select("Expires", [["", "Never"], ["1d", "In a day"], ["30d", "In 30 days"], ["90d", "In 90 days"], ["365d", "In a year"]], "");
  const label = h("input", { name: "label", maxlength: 60, autocomplete: "off", placeholder: "What it is for" });
  const [problem, submit] = [h("div", { role: "alert" }), h("button", "button primary", "Create")];

  function fitRole() {
    tenant.disabled = user.disabled = role.value === "admin";
  }

  /** @param {string} token */
  function reveal(token) {
    const copy = copyButton(() => token);
    fill(body, h("p", "", "Keep this key now. Only its hash is stored, so it cannot be shown again."), code(token, "url"), h("div", "actions end", copy, button("Done", close, "primary")));
    copy.focus();
  }

  async function create() {
    const holder = role.value === "admin" ? {} : { tenant: tenant.value, user: user.value.trim() };
    try {
      const { id, token } = await post("keys", { body: { role: role.value, label: label.value, expires: expires.value, ...holder } });
      if (isOpen()) reveal(token);
      else await withdraw(id);
    } catch (error) {
      fill(problem, notice("bad", capitalised(messageOf(error))));
    }
    await reload();
  }
  fill(body, h("form", { class: "stack", onsubmit: (event) => (event.preventDefault(), whileBusy(submit, create)) },
    labelled("Role", role), h("div", "columns", labelled("Tenant", tenant), labelled("Expires", expires)), labelled("User", user), labelled("Label", label), problem,
    h("div", "actions end", button("Cancel", close), submit)));
  fitRole();
  role.focus();
}
