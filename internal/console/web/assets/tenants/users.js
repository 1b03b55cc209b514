import { addressOf } from "../lib/address.js";
import { Feed, remove } from "../lib/api.js";
import { badge, button, empty } from "../lib/controls.js";
import { confirmDialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { count, day, moment } from "../lib/format.js";
import { say } from "../lib/status.js";
import { liveTable } from "../lib/table.js";

/** The users with their sign-ins to servers. The caller loads and follows the feed. @param {Visit} visit */
export function userTable({ tenant, session, signal }) {
  const nothing = session.hasTenants
    ? empty("tenants", "No users to show", h("p", "", "A user shows here once they have a key of their own, a run, or a sign-in to a server."))
    : empty("lock", "No sign-ins to show", h("p", "", "A sign-in to a server shows here once it is made."));
  const rows = liveTable({
    columns: [["User"], ["Sign-ins to servers"]], kind: "user", nothing,
    key: (/** @type {User} */ { tenant, user }) => `${tenant}/${user}`,
    cells: (user) => [h("td", "holder", holder(user)), h("td", "", user.signIns?.map((signIn) => signInRow(user, signIn, () => feed.load())) ?? h("span", "muted", "none"))],
    words: ({ tenant, user, shown, signIns = [] }) => [tenant, user, shown, ...signIns.map(({ server }) => server)],
  });
  /** @type {Feed<User[]>} */
  const feed = new Feed("users", { query: { tenant }, signal }, rows.show);
  return { ...rows, feed };
}

/** @param {User} user */
const nameOf = ({ tenant, user, shown }) => shown || user || (tenant ? `all of ${tenant}` : "the top level");

/** @param {User} holder */
function holder({ tenant, user, shown, keys, lastRun }) {
  if (!user) return h("span", "muted", tenant ? `All of ${tenant}` : "The top level");
  return [
    h("a", { href: addressOf("runs", tenant, { user }), title: "Show their runs" }, shown || user),
    h("p", "muted", [shown && shown !== user && user, tenant, keys > 0 && count(keys, "key"), lastRun && `last run ${moment(lastRun)}`].filter(Boolean).join(" · ")),
  ];
}

/** @type {(user: User, signIn: SignIn, reload: () => Promise<unknown>) => HTMLElement} */
function signInRow(user, { id, server, issuer, scopes = [], since, ended }, reload) {
  const name = server || "a removed server";
  const ask = () => confirmDialog("Revoke the sign-in to", name, `Calls of ${nameOf(user)} to it fail within ten seconds, until they sign in again.`, "Revoke", async () => {
    await remove(`signins/${id}`);
    say("good", `Revoked the sign-in of ${nameOf(user)} to ${name}.`);
    await reload();
  });
  return h("div", { class: "sign-in", "data-sign-in": id },
    h("div", "", h("div", "actions", h("code", "", name), ended && badge("Ended", "warn")),
      h("p", "muted", [ended, since && `since ${day(since)}`, scopes.join(" "), issuer].filter(Boolean).join(" · "))),
    Object.assign(button("Revoke", ask, "small"), { ariaLabel: `Revoke the sign-in of ${nameOf(user)} to ${name}` }));
}
