import { messageOf, post } from "../lib/api.js";
import { copyButton } from "../lib/clipboard.js";
import { code, notice, running } from "../lib/controls.js";
import { openDialog } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { say } from "../lib/status.js";
import { link } from "../result/links.js";

/** @type {(model: import("./model.js").Model, server: Server) => Promise<void>} */
export async function openLogin(model, server) {
  const { body, close, signal } = openDialog("Sign in to", server.name);
  fill(body, running("Asking the server where to sign in…"));
  /** @type {{url?: string, problem?: string}} */
  const { url, problem } = await post("login", { query: { ...model.query, server: server.name }, signal }).catch((error) => ({ problem: messageOf(error) }));
  if (signal.aborted) return;
  if (!url) return fill(body, notice("warn", h("strong", "", "There is no sign-in URL."), h("p", "text", problem)));

  fill(body, h("p", "muted", "Open this URL in a browser that can reach this console."), code(url, "url"),
    h("div", "dialog-foot", running("Waiting for the sign-in…"), h("div", "actions", copyButton(() => url), link(url, "Open", "button primary"))));
  // The page's own poll brings the news.
  const watch = setInterval(() => {
    if (model.view.servers.find(({ key }) => key === server.key)?.authorization !== "signed_in") return;
    close();
    say("good", `Signed in to ${server.name}.`);
  }, 200);
  signal.addEventListener("abort", () => clearInterval(watch));
}
