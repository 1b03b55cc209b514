import { get, messageOf, post } from "../lib/api.js";
import { copyButton } from "../lib/clipboard.js";
import { button, code, notice, running } from "../lib/controls.js";
import { openDialog } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { say } from "../lib/status.js";
import { link } from "../result/links.js";

const poll = 500;
/** How long codemode keeps a sign-in open. */
const patience = 10 * 60_000;

/** @type {(model: import("./model.js").Model, server: Server) => Promise<void>} */
export async function openLogin(model, server) {
  const { body, close, signal } = openDialog("Sign in to", server.name);
  const query = { ...model.query, server: server.name };

  /** @type {(title: string, problem?: string) => void} */
  const fail = (title, problem = "") => fill(body, notice("warn", h("strong", "", title), h("p", "text", capitalised(problem))), h("div", "", button("Start again", start, "primary")));

  /** Returns why the sign-in at a URL failed, or nothing. One made in another way counts too. @param {string} url */
  async function outcomeOf(url) {
    const state = new URL(url).searchParams.get("state") ?? "";
    for (const end = Date.now() + patience; Date.now() < end && !signal.aborted; ) {
      await new Promise((resolve) => setTimeout(resolve, poll));
      if (model.view.servers.find(({ key }) => key === server.key)?.authorization === "signed_in") return undefined;
      /** @type {{over?: boolean, problem?: string}} */
      const { over, problem } = await get("login", { query: { ...query, state }, signal }).catch(() => ({})); // the shell reports an outage
      if (over) return problem;
    }
    return "nobody signed in within ten minutes, and the URL has expired";
  }

  async function start() {
    fill(body, running("Asking the server where to sign in…"));
    /** @type {{url?: string, problem?: string}} */
    const { url, problem } = await post("login", { query, signal }).catch((error) => ({ problem: messageOf(error) }));
    if (!url) return fail("There is no sign-in URL.", problem);
    fill(body, h("p", "muted", "Open this URL in a browser that can reach this console."), code(url, "url"),
      h("div", "dialog-foot", running("Waiting for the sign-in…"), h("div", "actions", copyButton(() => url), link(url, "Open", "button primary"))));
    const refusal = await outcomeOf(url);
    if (refusal) return fail("The sign-in failed.", refusal);

    fill(body, running("Trying the new sign-in on the server…"));
    const trouble = await post("connect", { query, signal }).then(() => "", messageOf);
    if (trouble) return fail("The sign-in went through, but the server does not work with it.", trouble);
    await model.feed.load();
    close();
    say("good", `Signed in to ${server.name}.`);
  }
  await start();
}
