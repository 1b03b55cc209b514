// The session's token is in localStorage, which unlike a cookie belongs to this port alone.
export const tokenKey = "codemode.session";

/** @param {string} token empty to forget it */
export function keepToken(token) {
  if (token) localStorage.setItem(tokenKey, token);
  else localStorage.removeItem(tokenKey);
}

/** @typedef {Record<string, string | undefined>} Query */
/** @typedef {{query?: Query, body?: unknown, signal?: AbortSignal, etag?: string}} Options */

/**
 * Makes a request, and throws an error written for the person if it fails. The window gets a
 * "signedout" event when the session has ended.
 * @param {string} method
 * @param {string} path
 * @param {Options} options
 */
async function send(method, path, { query = {}, body, signal, etag }) {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value) search.set(name, value);
  const headers = new Headers({ Authorization: `Bearer ${localStorage.getItem(tokenKey) ?? ""}` });
  if (etag) headers.set("If-None-Match", etag);
  if (body !== undefined) headers.set("Content-Type", "application/json");
  const response = await fetch(`api/${path}?${search}`, { method, headers, signal, body: JSON.stringify(body), cache: "no-store" }).catch((cause) => {
    throw signal?.aborted ? cause : new Error("codemode does not answer; check that it is still running");
  });
  if (response.ok || response.status === 304) return response;
  if (response.status === 401 && path !== "session") dispatchEvent(new Event("signedout"));
  const text = await response.text();
  // What refuses before the console does, such as the check of Host, answers in plain text.
  throw new Error(response.headers.get("Content-Type") === "application/json" ? JSON.parse(text).error : `${response.status} ${text.slice(0, 300)}`);
}

/** @type {(method: string) => (path: string, options?: Options) => Promise<any>} */
const requester = (method) => async (path, options = {}) => (await send(method, path, options)).json();

export const get = requester("GET");
export const post = requester("POST");
export const remove = requester("DELETE");

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

const poll = 1500;

/** Why each feed that is followed cannot be loaded. The window gets a "health" event after each poll. @type {Map<object, string>} */
export const outages = new Map();

/**
 * One resource of the API, kept up to date.
 * @template T
 */
export class Feed {
  #asked = 0;
  #shown = 0;
  /** @type {{data: T, etag: string} | undefined} */
  #latest;

  /**
   * @param {string} path
   * @param {Options & {signal: AbortSignal}} options
   * @param {(data: T) => void} onChange
   */
  constructor(path, options, onChange) {
    this.path = path;
    this.options = options;
    this.onChange = onChange;
  }

  /** Returns data that is no older than this call. A slow answer never replaces a later one. */
  async load() {
    const turn = ++this.#asked;
    const known = this.#latest;
    const response = await send("GET", this.path, { ...this.options, etag: known?.etag });
    const read = known && response.status === 304 ? known : { data: /** @type {T} */ (await response.json()), etag: response.headers.get("ETag") ?? "" };
    if (turn > this.#shown) {
      const changed = read !== this.#latest;
      [this.#shown, this.#latest] = [turn, read];
      if (changed) this.onChange(read.data);
    }
    return (this.#latest ?? read).data;
  }

  /**
   * Loads with another query from now on. Answers to the old one that are under way are dropped.
   * @param {Query} query
   */
  ask(query) {
    this.options = { ...this.options, query };
    this.#shown = this.#asked;
    this.#latest = undefined;
    return this.load();
  }

  /**
   * Loads again and again while the tab is in view, until the signal ends.
   * @param {number} [pause] in milliseconds
   */
  async follow(pause = poll) {
    const { signal } = this.options;
    /** @param {string} problem */
    const report = (problem) => {
      if (problem && !signal.aborted) outages.set(this, problem);
      else outages.delete(this);
      dispatchEvent(new Event("health"));
    };
    const check = () => document.hidden || this.load().then(() => "", messageOf).then(report);
    signal.addEventListener("abort", () => report(""));
    document.addEventListener("visibilitychange", check, { signal });
    while (!signal.aborted) {
      await new Promise((resolve) => setTimeout(resolve, pause));
      await check();
    }
  }
}
