import { Feed, get } from "../lib/api.js";

/** @import {Query} from "../lib/api.js" */

export const pageSize = 50;

/** @param {Run} run */
const cursorOf = (run) => `${run.ended}.${run.id}`;

/** Whether a run belongs after a cursor. @type {(run: Run, cursor: string) => boolean} */
function isBelow(run, cursor) {
  const [time, id] = cursor.split(".");
  return run.ended < Number(time) || (run.ended === Number(time) && run.id < id);
}

/**
 * The runs that match a query, the latest first. The first page is kept current. A search that no
 * index answers comes in many short pages, so more are read until there are as many runs as wanted.
 */
export class FoundRuns {
  /** @type {RunRow[]} */
  runs = [];
  /** Where the runs that are not read yet begin, or empty when there are none. */
  next = "";
  /** Nothing is known yet of the present query. */
  loading = true;
  wanted = pageSize;
  /** The query for which older pages are being read. @type {Query | undefined} */
  #reading;

  /**
   * @param {AbortSignal} signal
   * @param {() => void} onChange
   * @param {(error: unknown) => void} onFailure
   */
  constructor(signal, onChange, onFailure) {
    this.onChange = onChange;
    this.onFailure = onFailure;
    this.feed = new Feed("runs", { signal }, (/** @type {RunsPage} */ first) => this.#takeFirst(first));
  }

  /** Older pages are on their way. */
  get searching() {
    return this.#reading !== undefined;
  }

  /** @type {(query: Query, wanted: number) => Promise<unknown>} */
  ask(query, wanted) {
    this.loading = true;
    this.wanted = wanted;
    this.#reading = undefined;
    return this.feed.ask(query);
  }

  showMore() {
    this.wanted = this.runs.length + pageSize;
    this.#readOlder();
  }

  /** @param {RunsPage} first */
  #takeFirst(first) {
    const fresh = new Set(first.runs.map((run) => run.id));
    // A full page of runs that are all new may have left others out between it and those that were here.
    const joins = !this.loading && first.next !== "" && (first.runs.length < pageSize || this.runs.some((run) => fresh.has(run.id)));
    const older = joins ? this.runs.filter((run) => !fresh.has(run.id) && isBelow(run, first.next)) : [];
    // A short page of a search says less than the older pages did, even if they held nothing.
    if (!joins || (older.length === 0 && first.runs.length === pageSize)) this.next = first.next;
    this.loading = false;
    this.#keep([...first.runs, ...older]);
    this.#readOlder();
  }

  /** @param {RunRow[]} runs */
  #keep(runs) {
    this.runs = runs.slice(0, this.wanted);
    if (runs.length > this.wanted) this.next = cursorOf(runs[this.wanted - 1]);
  }

  async #readOlder() {
    const { query, signal } = this.feed.options;
    if (this.searching) return this.onChange();
    this.#reading = query;
    try {
      while (this.next && this.runs.length < this.wanted) {
        this.onChange();
        const cursor = this.next;
        /** @type {RunsPage} */
        const page = await get("runs", { query: { ...query, cursor }, signal });
        if (this.#reading !== query) return;
        if (this.next !== cursor) continue;
        this.next = page.next;
        this.#keep([...this.runs, ...page.runs]);
      }
    } catch (error) {
      this.onFailure(error);
    }
    if (this.#reading === query) this.#reading = undefined;
    this.onChange();
  }
}
