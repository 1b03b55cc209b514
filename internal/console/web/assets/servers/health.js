// What the page says of whether a server works. Nothing is called good that was not checked.
import { count, moment, number } from "../lib/format.js";

/** @param {Connection} connection */
export const isBroken = ({ state, authorization }) => state === "failed" && authorization !== "missing";

/** @param {Connection} connection */
export const isWorking = ({ state, authorization }) => state === "connected" && authorization !== "missing";

/** A sign-in that only some of a server's tenants or users lack is no failure of it. @param {Server} server */
export function isFailing(server) {
  const { off, authorization, per, connections = [] } = server;
  const lacksSignIn = authorization === "missing" && !per && !connections.some(isWorking);
  return !off && (isBroken(server) || lacksSignIn || connections.some(isBroken));
}

/** Only an OpenAPI server's document is ever checked, and not its service. @param {Server} server */
const hasAnswered = ({ kind, checked, connections = [] }) => kind !== "openapi" && (!!checked || connections.some(isWorking));

/** @type {(server: Server) => [text: string, tone: string]} */
export function stateOf(server) {
  const { off, state, authorization, per, checking, checked, kind } = server;
  if (off) return ["Off", ""];
  if (authorization === "missing" && !per) return ["Needs sign-in", "warn"];
  if (state === "failed") return ["Failed", "bad"];
  if (state === "starting") return ["Starting", "info"];
  if (checking) return ["Checking", "info"];
  if (per) return [`Runs per ${per}`, ""];
  if (state === "not_started") return [checked ? "Idle" : "Not started", ""];
  return kind === "openapi" ? ["Document read", ""] : ["Connected", "good"];
}

/** @param {Server} server */
export function authorisationOf(server) {
  const { authorization, per, state } = server;
  if (authorization === "missing") return per ? `each ${per} signs in` : "authorisation missing";
  if (state === "failed" || !hasAnswered(server)) return undefined;
  return authorization === "signed_in" ? "signed in" : state === "connected" ? "no sign-in needed" : undefined;
}

/** @param {Server} server */
export const checkOf = ({ kind, checked, state }) => (kind === "openapi" ? "service not checked" : checked && `${state === "failed" ? "last answered" : "checked"} ${moment(checked)}`);

/** Sums up the servers that are on. The tone is good only if each has answered. @param {Server[]} servers */
export function verdictOf(servers) {
  const on = servers.filter((server) => !server.off);
  const others = on.filter((server) => !isFailing(server));
  const failing = on.length - others.length;
  const checking = others.filter((server) => server.checking).length;
  const unchecked = others.filter((server) => !server.checking && !hasAnswered(server)).length;
  const parts = Object.entries({ failing, "being checked": checking, "not checked": unchecked }).filter(([, n]) => n > 0).map(([word, n]) => `${number(n)} ${word}`);
  /** @type {"bad" | "warn" | "good"} */
  const tone = failing > 0 ? "bad" : parts.length > 0 ? "warn" : "good";
  return { tone, text: parts.join(", ") || "none failing", of: count(on.length, "server") };
}
