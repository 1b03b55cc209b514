import { get, messageOf, post } from "./lib/api.js";
import { button, code, empty, heading, labelled, notice, running, segments, select, whileBusy } from "./lib/controls.js";
import { fill, h } from "./lib/dom.js";
import { capitalised, count } from "./lib/format.js";
import { sayFailed } from "./lib/status.js";
import { answerView, isUnfinished } from "./result/answer.js";

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, { tenant, session, signal }) {
  const { tenants = [], hasTenants } = session;
  const title = /** @type {const} */ (["Playground", "Search and execute, exactly as the agent gets them. Calls are real, and gates hold."]);
  if (hasTenants && tenants.length === 0) {
    return fill(root, heading(...title), empty("playground", "No tenant to act as", h("p", "", "Add one under ", h("code", "", "tenants"), " in the configuration file.")));
  }
  const query = { tenant: tenant || tenants[0], readOnly: "" };
  const [definitions, entry, result] = [h("details", "card definitions"), h("div", "card-body"), h("div", "stack")];
  let latest = new AbortController();

  async function loadDefinitions() {
    const asked = JSON.stringify(query);
    /** @type {{tools: {name: string, description: string}[], tokens: number}} */
    const { tools, tokens } = await get("definitions", { query, signal });
    if (asked !== JSON.stringify(query)) return;
    fill(definitions, h("summary", "", `What the agent is told: ${count(tools.length, "tool")}, ${count(tokens, "token")}`),
      h("div", "card-body stack", tools.map(({ name, description }) => h("div", "field", h("code", "field-name", name), code(description)))));
  }

  /** @type {(tool: string, body: object) => Promise<void>} */
  async function call(tool, body) {
    latest.abort();
    const mine = (latest = new AbortController());
    fill(result, h("div", "spread", running("Running…"), button("Stop", () => (mine.abort(), fill(result, notice("info", "Stopped."))), "small")));
    try {
      /** @type {Answer} */
      const answer = await post(tool, { query, body, signal: AbortSignal.any([signal, mine.signal]) });
      const id = answer.run?.id;
      fill(result, answerView(answer, "raw"), isUnfinished(answer) &&
        h("div", "actions", button("Resume", () => call("execute", { resume: id })), button("Cancel the run", () => call("execute", { cancel: id }))));
    } catch (error) {
      if (!mine.signal.aborted) fill(result, notice("bad", capitalised(messageOf(error))));
    }
  }

  const forms = { search: searchForm((body) => call("search", body)), execute: executeForm((body) => call("execute", body)) };
  /** @param {Partial<typeof query>} change */
  const become = (change) => {
    Object.assign(query, change);
    latest.abort();
    fill(result);
    loadDefinitions().catch(sayFailed);
  };
  fill(entry, forms.search);
  fill(definitions, h("summary", "", "What the agent is told"));
  fill(result, empty("playground", "The answer shows here", h("p", "", "Search for what you want to do, then execute a script that calls the tools that were found.")));
  fill(root,
    heading(...title, hasTenants && [
      select("Act as the tenant", tenants.map((name) => [name, `As ${name}`]), query.tenant, (name) => become({ tenant: name })),
      select("Kind of key", [["", "Agent key"], ["true", "Read-only key"]], "", (readOnly) => become({ readOnly })),
    ]),
    definitions,
    h("section", "card", h("header", "card-head", segments("Tool", { search: "search", execute: "execute" }, "search", (tool) => fill(entry, forms[tool]))), entry),
    result);
  await loadDefinitions();
}

/**
 * A form that Ctrl+Enter sends too.
 * @type {(label: string, send: () => Promise<void>, ...fields: import("./lib/dom.js").Child[]) => HTMLElement}
 */
function form(label, send, ...fields) {
  const submit = h("button", "button primary", label);
  /** @param {Event} event */
  const onsubmit = (event) => (event.preventDefault(), whileBusy(submit, send));
  return h("form", { class: "stack", onsubmit, onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && onsubmit(event) },
    ...fields, h("div", "spread", h("span", "muted shortcut", h("kbd", "", "Ctrl"), " ", h("kbd", "", "Enter")), submit));
}

/** @param {(body: object) => Promise<void>} send */
function searchForm(send) {
  const [query, server, skill] = ["query", "server", "skill"].map((name) => h("input", { name, autocomplete: "off", spellcheck: "false" }));
  query.placeholder = "What do you want to do?";
  const limit = h("input", { name: "limit", type: "number", min: 1, max: 10_000 });
  const script = h("textarea", { name: "filter", class: "mono", rows: 1, spellcheck: "false" });
  return form("Search", () => send({ query: query.value, server: server.value, skill: skill.value, limit: Math.trunc(Number(limit.value)), code: script.value }),
    labelled("query", query),
    h("details", "", h("summary", "muted", "Other arguments"), h("div", "stack others", h("div", "columns", labelled("server", server), labelled("skill", skill), labelled("limit", limit)), labelled("code", script))));
}

/** @param {(body: object) => Promise<void>} send */
function executeForm(send) {
  const script = h("textarea", { name: "code", class: "mono editor", rows: 8, spellcheck: "false", autocapitalize: "off", required: true,
    placeholder: "const items = await server.tool({ … });\nreturn items.length;" });
  return form("Execute", () => send({ code: script.value }), labelled("code", script));
}
