// URL and URLSearchParams. Go parses URLs; the query's own format is handled here.
/** @param {Natives} natives */
(natives) => {
  "use strict";

  const { parseURL, setURL, decodeText } = natives;

  /** @typedef {[name: string, value: string]} Pair */

  /** @param {unknown} value */
  const text = (value) => `${value}`.toWellFormed();

  /** @param {string} plain */
  const encode = (plain) =>
    encodeURIComponent(plain).replace(/%20|[!'()~]/g, (match) =>
      match === "%20" ? "+" : `%${match.charCodeAt(0).toString(16).toUpperCase()}`);

  /** @param {string} encoded */
  const decode = (encoded) =>
    encoded.replaceAll("+", " ").replace(/(?:%[\da-f]{2})+/gi, (run) => {
      const bytes = Uint8Array.from(run.slice(1).split("%"), (hex) => parseInt(hex, 16));
      return decodeText(bytes, "utf-8", true)[0];
    });

  /** @type {(query: string) => Pair[]} */
  const parseQuery = (query) =>
    (query.startsWith("?") ? query.slice(1) : query).split("&").filter(Boolean).map((field) => {
      const at = field.indexOf("=");
      return at < 0 ? [decode(field), ""] : [decode(field.slice(0, at)), decode(field.slice(at + 1))];
    });

  /** @type {(params: URLSearchParams, query: string, onChange: () => void) => void} */
  let attach;

  class URLSearchParams {
    /** @type {Pair[]} */
    #pairs = [];
    #changed = () => {};

    static {
      attach = (params, query, onChange) => {
        params.#pairs = parseQuery(query);
        params.#changed = onChange;
      };
    }

    /** @param {any} init */
    constructor(init = "") {
      if (Object(init) !== init) {
        this.#pairs = parseQuery(text(init ?? ""));
        return;
      }
      for (const entry of Symbol.iterator in init ? init : Object.entries(init)) {
        const pair = Object(entry) === entry ? [...entry] : [];
        if (pair.length !== 2) throw new TypeError("Each query pair must be an iterable [name, value] tuple");
        this.#pairs.push([text(pair[0]), text(pair[1])]);
      }
    }

    /** @type {(name: unknown, value?: unknown) => (pair: Pair) => boolean} */
    static #matching = (name, value) => {
      const [wantedName, wantedValue] = [text(name), value === undefined ? undefined : text(value)];
      return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue);
    };

    get size() { return this.#pairs.length; }

    /** @param {unknown} name */
    get(name) { return this.#pairs.find(URLSearchParams.#matching(name))?.[1] ?? null; }

    /** @param {unknown} name */
    getAll(name) { return this.#pairs.filter(URLSearchParams.#matching(name)).map((pair) => pair[1]); }

    /** @type {(name: unknown, value?: unknown) => boolean} */
    has(name, value) { return this.#pairs.some(URLSearchParams.#matching(name, value)); }

    /** @type {(name: unknown, value: unknown) => void} */
    append(name, value) {
      this.#pairs.push([text(name), text(value)]);
      this.#changed();
    }

    /** @type {(name: unknown, value?: unknown) => void} */
    delete(name, value) {
      const matches = URLSearchParams.#matching(name, value);
      this.#pairs = this.#pairs.filter((pair) => !matches(pair));
      this.#changed();
    }

    /** @type {(name: unknown, value: unknown) => void} */
    set(name, value) {
      const matches = URLSearchParams.#matching(name);
      const first = this.#pairs.find(matches);
      if (!first) return this.append(name, value);
      first[1] = text(value);
      this.#pairs = this.#pairs.filter((pair) => pair === first || !matches(pair));
      this.#changed();
    }

    sort() {
      this.#pairs.sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0));
      this.#changed();
    }

    /** @type {(callback: Function, receiver?: unknown) => void} */
    forEach(callback, receiver) {
      for (const [name, value] of this) callback.call(receiver, value, name, this);
    }

    /** @returns {IteratorObject<Pair>} */
    entries() {
      let next = 0;
      /** @type {Iterator<Pair>} */
      const live = {
        next: () => (next < this.#pairs.length ? { value: this.#pairs[next++] } : { done: true, value: undefined }),
      };
      return Iterator.from(live).map(([name, value]) => [name, value]);
    }

    keys() { return this.entries().map((pair) => pair[0]); }
    values() { return this.entries().map((pair) => pair[1]); }
    [Symbol.iterator]() { return this.entries(); }
    get [Symbol.toStringTag]() { return "URLSearchParams"; }
    toString() { return this.#pairs.map(([name, value]) => `${encode(name)}=${encode(value)}`).join("&"); }
  }

  // In the order in which Go lists them.
  const PARTS = ["href", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"];
  const [HREF, PROTOCOL, , , HOST, , , PATHNAME, SEARCH] = PARTS.keys();

  /** @type {(url: unknown, base?: unknown) => string[] | undefined} */
  const tryParse = (url, base) => parseURL(text(url), base === undefined ? undefined : text(base));

  /** @type {(url: unknown, base?: unknown) => string[]} */
  const mustParse = (url, base) => {
    const parts = tryParse(url, base);
    if (!parts) throw new TypeError(`Invalid URL: ${JSON.stringify(text(url).slice(0, 200))}`);
    return parts;
  };

  /** @type {(parts?: string[]) => string} */
  const originOf = (parts) => {
    if (parts?.[PROTOCOL] === "blob:") {
      const inner = tryParse(parts[PATHNAME]);
      return inner && /^https?:$/.test(inner[PROTOCOL]) ? originOf(inner) : "null";
    }
    return parts && /^(https?|wss?|ftp):$/.test(parts[PROTOCOL]) ? `${parts[PROTOCOL]}//${parts[HOST]}` : "null";
  };

  class URL {
    #parsed;
    /** @type {URLSearchParams | undefined} */
    #params;
    // The query is written out when it is next read, so that many changes take linear time.
    #stale = false;

    /**
     * @param {unknown} url
     * @param {unknown} [base]
     */
    constructor(url, base = undefined) { this.#parsed = mustParse(url, base); }

    /** @type {(url: unknown, base?: unknown) => boolean} */
    static canParse(url, base = undefined) { return tryParse(url, base) !== undefined; }

    /** @type {(url: unknown, base?: unknown) => URL | null} */
    static parse(url, base = undefined) { return URL.canParse(url, base) ? new URL(url, base) : null; }

    get #parts() {
      if (this.#stale) this.#parsed = setURL(this.#parsed[HREF], "search", `${this.#params}`) ?? this.#parsed;
      this.#stale = false;
      return this.#parsed;
    }

    #attachParams() {
      if (this.#params) attach(this.#params, this.#parsed[SEARCH], () => { this.#stale = true; });
    }

    static {
      PARTS.forEach((part, index) => Object.defineProperty(URL.prototype, part, {
        enumerable: true,
        configurable: true,
        /** @this {URL} */
        get() { return this.#parts[index]; },
        /** @this {URL} */
        set(value) {
          const parts = this.#parts;
          this.#parsed = index === HREF ? mustParse(value) : setURL(parts[HREF], part, text(value)) ?? parts;
          if (index === HREF || index === SEARCH) this.#attachParams();
        },
      }));
    }

    get origin() { return originOf(this.#parts); }

    get searchParams() {
      if (!this.#params) {
        this.#params = new URLSearchParams();
        this.#attachParams();
      }
      return this.#params;
    }

    get [Symbol.toStringTag]() { return "URL"; }
    toString() { return this.#parts[HREF]; }
    toJSON() { return this.#parts[HREF]; }
  }

  return { URL, URLSearchParams };
};
