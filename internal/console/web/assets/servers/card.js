import { post } from "../lib/api.js";
import { badge, button, code, notice } from "../lib/controls.js";
import { h, redrawer } from "../lib/dom.js";
import { count, number, some } from "../lib/format.js";
import { LazyList } from "../lib/lazy.js";
import { say } from "../lib/status.js";
import { linkify } from "../result/links.js";
import { authorisationOf, checkOf, isBroken, isWorking, stateOf } from "./health.js";
import { toolRow } from "./row.js";
import { setting } from "./setting.js";

// A tool list starts open when it is this short, on a page with this few servers.
const readableTools = 20;
const readableServers = 20;
const shownFailures = 3;

/**
 * A server's card, which is updated in place.
 * @param {import("./model.js").Model} model
 * @param {Server} server
 * @param {() => import("./filter.js").Filter} currentFilter
 * @param {Map<string, boolean>} unfolded
 */
export function serverCard(model, server, currentFilter, unfolded) {
  const power = setting(server.name, (on) => model.turn(server, undefined, on));
  const [state, actions, description, facts, trouble] = [h("span", "state"), h("div", "actions"), h("p", "description"), h("span", "facts"), h("div", "trouble")];
  const [drawState, drawActions, drawDescription, drawFacts, drawTrouble] = [state, actions, description, facts, trouble].map(redrawer);
  /** @type {LazyList<Tool>} */
  const rows = new LazyList({ kind: "tools", first: readableTools, step: 200, key: (tool) => tool.name, make: (tool) => toolRow(model, () => server, tool) });
  const toolCount = h("span");
  const fold = h("button", { class: "fold", "aria-expanded": false }, toolCount, facts);
  const element = h("div", { class: "card server", "data-server": server.name },
    h("header", "server-head", power.element, h("div", "server-title", h("h2", { title: server.name }, server.name), state, power.tag), actions),
    description, trouble, fold, rows.element);

  /** @type {Tool[]} */
  let tools = [];
  /** @type {import("./filter.js").Filter | undefined} */
  let filter;
  let open = false;
  function drawRows() {
    fold.ariaExpanded = String(open && tools.length > 0);
    rows.show(open ? tools : []);
  }
  fold.addEventListener("click", () => {
    unfolded.set(server.key, (open = !open));
    drawRows();
  });

  async function connect() {
    await post("connect", { query: { ...model.query, server: server.name } }).finally(() => model.feed.load());
    say("good", `${server.name} has listed its tools.`);
  }
  const signIn = async () => (await import("./login.js")).openLogin(model, server);
  function action() {
    if (server.off || server.byTenant || server.per === "user") return undefined;
    if (server.authorization === "missing") return !server.per && button("Sign in", signIn, "small primary");
    if (server.state === "failed") return button("Retry", connect, "small");
    return server.state === "not_started" && button(server.per ? "List again" : "Connect", connect, "small");
  }

  /** @param {import("./filter.js").Match} match */
  function update(match) {
    const becameKnown = tools.length === 0 && match.tools.length > 0;
    ({ server, tools } = match);
    const [word, tone] = stateOf(server);
    element.classList.toggle("off", !!server.off);
    power.update(server.off);
    drawState([word, server.own], () => [badge([h("span", "dot"), word], tone), server.own && badge("tenant's own")]);
    drawActions([server.off, server.state, server.authorization, server.per, server.byTenant], action);
    drawDescription(server.description, () => linkify(server.description ?? ""));
    // Formatting a time is too slow to repeat at each key of a search.
    drawFacts({ ...server, tools: undefined }, () => factsOf(server).map((fact) => h("span", "", fact)));
    // A card that is switched off keeps its last error, so that nothing below it moves.
    if (!server.off) drawTrouble([server.error, server.stderr, server.flaws, server.connections], () => troubleOf(server));
    toolCount.textContent = toolsText(server, tools);
    fold.disabled = tools.length === 0;

    if (filter !== currentFilter() || becameKnown) {
      filter = currentFilter();
      const readable = tools.length <= readableTools && model.view.servers.length <= readableServers;
      open = filter.text !== "" || (unfolded.get(server.key) ?? (readable || tools.length < server.tools.length));
      rows.rewind();
    }
    drawRows();
  }
  return { element, update };
}

/** @type {(server: Server, shown: Tool[]) => string} */
function toolsText(server, shown) {
  if (!server.listed && server.tools.length === 0) {
    if (!server.per || server.state === "failed" || server.checking) return "Tools not known yet";
    return server.per === "tenant" ? "Choose a tenant to see its tools" : "Its tools are listed for each user";
  }
  const listed = server.tools.filter((tool) => !tool.gone);
  const off = listed.filter((tool) => tool.off).length;
  return count(listed.length, "tool") + (off > 0 ? `, ${number(off)} off` : "") + (shown.length < server.tools.length ? `, ${number(shown.length)} shown` : "");
}

/** @param {Server} server */
const factsOf = (server) => [
  server.cached && !server.checked && !server.off && "tools from the cache",
  server.listed && count(server.resources ?? 0, "resource"),
  server.version && `version ${server.version}`,
  server.kind,
  authorisationOf(server),
  checkOf(server),
].filter(Boolean);

/** @param {Connection} connection */
const ownerOf = ({ tenant, user }) => (tenant && user ? `${user} (${tenant})` : (user ?? tenant ?? ""));

/** Says whose own connections work, and whose do not. @param {Connection[]} connections */
function connectionsView(connections) {
  /** @type {(label: string, tone: string, test: (connection: Connection) => boolean) => HTMLElement | false} */
  const group = (label, tone, test) => {
    const owners = [...new Set(connections.filter(test).map(ownerOf))];
    return owners.length > 0 && badge(`${label}: ${some(owners)}`, tone, owners.join(", "));
  };
  return h("div", "chips connections",
    group("Connected", "good", isWorking),
    group("Needs sign-in", "warn", ({ authorization }) => authorization === "missing"),
    group("Failed", "bad", isBroken));
}

/** @param {Server} server */
const troubleOf = ({ error, stderr, flaws, connections = [] }) => [
  connections.length > 0 && connectionsView(connections),
  ...connections.filter(isBroken).slice(0, error ? 0 : shownFailures).map((broken) => notice("bad", h("p", "text", `For ${ownerOf(broken)}: ${broken.error}`))),
  error && notice("bad", h("p", "text", error), stderr && [h("p", "stderr-title", "The end of its stderr"), code(stderr, "stderr")]),
  flaws && h("details", "notice warn", h("summary", "", `${count(flaws.length, "tool")} left out`), code(flaws.join("\n"))),
];
