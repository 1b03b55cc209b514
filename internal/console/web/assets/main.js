import { get, keepToken, messageOf, post, tokenKey } from "./lib/api.js";
import { ignoreRepeats } from "./lib/controls.js";
import { closeDialogs } from "./lib/dialog.js";
import { keepFocus } from "./lib/focus.js";
import { showShell } from "./shell.js";
import { showSignIn, showUnreachable } from "./signin.js";

const root = /** @type {HTMLElement} */ (document.getElementById("app"));
const linkPrefix = "#link=";
let life = new AbortController();
let wasSignedIn = false;

/** A browser may load a page that nobody has opened yet, and that must not use the link up. */
async function inView() {
  while (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

/** Returns what is wrong with the link in the address, if it has one. */
async function redeemLink() {
  if (!location.hash.startsWith(linkPrefix)) return "";
  await inView();
  const link = location.hash.slice(linkPrefix.length);
  history.replaceState(null, "", "#/servers");
  return post("session", { body: { link } }).then(({ token }) => (keepToken(token), ""), messageOf);
}

async function start() {
  life.abort();
  const { signal } = (life = new AbortController());
  closeDialogs();
  const problem = await redeemLink();
  try {
    /** @type {Session} */
    const session = await get("session", { signal });
    if (wasSignedIn && !session.signedIn) session.ended ??= "you signed out in another tab";
    wasSignedIn = session.signedIn;
    if (session.signedIn) showShell(root, session, signal);
    else showSignIn(root, session, problem, start);
  } catch (error) {
    if (!signal.aborted) showUnreachable(root, messageOf(error), start);
  }
}

addEventListener("signedout", start);
// Another tab has signed in or out.
addEventListener("storage", (event) => event.key === tokenKey && start());
addEventListener("hashchange", () => location.hash.startsWith(linkPrefix) && start());
keepFocus();
ignoreRepeats();
start();
