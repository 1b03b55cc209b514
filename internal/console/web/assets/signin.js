import { keepToken, messageOf, post } from "./lib/api.js";
import { button, labelled, notice, whileBusy } from "./lib/controls.js";
import { fill, h } from "./lib/dom.js";
import { capitalised } from "./lib/format.js";

/** @type {(root: HTMLElement, title: string, ...content: import("./lib/dom.js").Child[]) => void} */
function showDoor(root, title, ...content) {
  document.title = "codemode";
  fill(root, h("main", "door", h("div", "card", h("img", { src: "assets/logo.svg", alt: "", width: 36, height: 36 }), h("h1", "", title), ...content)));
}

/**
 * @param {HTMLElement} root
 * @param {Session} session
 * @param {string} problem why a link did not work
 * @param {() => void} onSignedIn
 */
export function showSignIn(root, session, problem, onSignedIn) {
  const news = h("div", { role: "alert" });
  /** @param {unknown} error */
  const complain = (error) => fill(news, notice("bad", capitalised(messageOf(error)) + "."));
  if (problem && !session.hasTenants) complain(problem);
  else if (session.ended) fill(news, notice("warn", `Your session has ended: ${session.ended}.`));

  if (!session.hasTenants) {
    const printed = () => fill(news, notice("info", "A new link is in the terminal."));
    showDoor(root, "Sign in to codemode",
      h("p", "muted", "Open the link that codemode printed in its terminal. A link works once, for ten minutes."),
      news, button("Print a new link", () => post("link").then(printed, complain)));
    return;
  }
  const key = h("input", { type: "password", autocomplete: "current-password", placeholder: "cm_…", required: true });
  const submit = h("button", "button primary", "Sign in");
  const signIn = () => post("session", { body: { key: key.value } }).then(({ token }) => (keepToken(token), onSignedIn()), complain);
  showDoor(root, "Sign in to codemode",
    h("p", "muted", "To make an admin key, run ", h("code", "", "codemode keys create --admin"), "."),
    h("form", { class: "stack", onsubmit: (event) => (event.preventDefault(), whileBusy(submit, signIn)) }, labelled("Admin key", key), news, submit));
  key.focus();
}

/** @type {(root: HTMLElement, problem: string, retry: () => void) => void} */
export const showUnreachable = (root, problem, retry) => showDoor(root, "The console cannot load", notice("bad", problem), button("Try again", retry));
