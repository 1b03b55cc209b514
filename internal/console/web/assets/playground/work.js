// What is typed and run in the Playground. It belongs to the browser's tab, so it outlasts a visit
// to another page and a reload.

import { messageOf, post } from "../lib/api.js";
import { isUnfinished } from "../result/answer.js";

/** @typedef {{tenant: string, readOnly: string}} Role */

/**
 * @typedef {object} Attempt One use of execute.
 * @property {string} key
 * @property {Role} role
 * @property {string} code
 * @property {string} [id] the run's, for as long as it can be resumed
 * @property {"starting" | "running" | "stopping"} [doing] what the page waits for
 * @property {Answer} [answer] the latest
 * @property {string} [problem] why the latest request got no answer
 */

/**
 * @typedef {object} Work
 * @property {Record<string, string>} fields by their names
 * @property {string} readOnly
 * @property {Attempt[]} attempts the latest first
 * @property {{role: Role, answer?: Answer, problem?: string}} [search]
 */

const storageKey = "codemode.playground";
/** A browser keeps about 5 MB for a tab, and the script comes first. */
const largestKeptAnswer = 300_000;

/** @type {Work} */
export const work = JSON.parse(sessionStorage.getItem(storageKey) ?? "null") ?? { fields: {}, readOnly: "", attempts: [] };

/** Keeps the work. The window gets a "work" event. */
export function save() {
  dispatchEvent(new Event("work"));
  try {
    sessionStorage.setItem(storageKey, JSON.stringify(work, (name, value) => (name === "answer" && JSON.stringify(value ?? "").length > largestKeptAnswer ? undefined : value)));
  } catch {
    // An older state must not come back in its place.
    sessionStorage.removeItem(storageKey);
  }
}

/** @type {(role: Role, body: object) => Promise<void>} */
export async function search(role, body) {
  /** @type {Work["search"]} */
  const asked = { role };
  work.search = asked;
  dispatchEvent(new Event("work"));
  await post("search", { query: role, body }).then((answer) => (asked.answer = answer), (error) => (asked.problem = messageOf(error)));
  save();
}

/** Runs a script. Earlier runs stay in view until they have ended. @type {(role: Role, code: string) => void} */
export function execute(role, code) {
  /** @type {Attempt} */
  const attempt = { key: String(Date.now()), role, code };
  work.attempts = [attempt, ...work.attempts.filter(({ id, doing }) => id || doing)];
  send(attempt, "starting", { code });
}

/** It waits for a decision only if the person has seen that one is needed. @param {Attempt} attempt */
export const resume = (attempt) => send(attempt, "running", { resume: attempt.id, tellParked: attempt.answer?.run?.status !== "awaiting_approval" });

/** @param {Attempt} attempt */
export function stop(attempt) {
  if (attempt.id) return send(attempt, "stopping", { cancel: attempt.id });
  // The first answer is still on its way, and brings the id.
  attempt.doing = "stopping";
  save();
}

/** The body of each attempt's latest request. The answer to an earlier one no longer counts. @type {WeakMap<Attempt, object>} */
const latest = new WeakMap();

/** @type {(attempt: Attempt, doing: Attempt["doing"], body: object) => Promise<void>} */
async function send(attempt, doing, body) {
  latest.set(attempt, body);
  Object.assign(attempt, { doing, problem: undefined });
  save();
  /** @type {Answer | Error} */
  const answer = await post("execute", { query: attempt.role, body }).catch((error) => error);
  if (latest.get(attempt) !== body) return;
  const stopping = attempt.doing === "stopping";
  attempt.doing = undefined;
  if (answer instanceof Error) {
    attempt.problem = `${stopping ? "the run may still be going on, since " : ""}${answer.message}`;
    // A reload fails its open requests too, so this is not kept: the next page takes the request up.
    return void dispatchEvent(new Event("work"));
  }
  // A busy codemode turns a resume away, and leaves the run as it was.
  if (answer.run?.error !== "busy") attempt.id = isUnfinished(answer) ? answer.run?.id : undefined;
  // The first answer comes sooner than an agent's would, so "running" is not shown yet.
  if (doing !== "starting" || answer.run?.status !== "running") attempt.answer = answer;
  if (stopping && isUnfinished(answer)) stop(attempt);
  else if (answer.run?.status === "running") resume(attempt);
  else save();
}

// After a reload, the page takes up the requests that it had open.
if (!work.search?.answer) work.search = undefined;
for (const attempt of work.attempts) {
  if (attempt.doing && attempt.id) (attempt.doing === "stopping" ? stop : resume)(attempt);
  else if (attempt.doing) Object.assign(attempt, { doing: undefined, problem: "the page was reloaded just as the script was sent. That did not stop it; look under Runs before you run it again" });
}
