// What a script sees beyond the platform: console, timers, servers and `codemode`. It is evaluated
// once, into the image that every run starts from. A script can only harm its own run by tampering
// with it, since the host checks all that it is given. `op` has the number of each of the
// operations in host.go.
(function (/** @type {EngineServices} */ engine, /** @type {Record<string, number>} */ op) {
  "use strict";
  const { host, scriptStack, serialize } = engine;
  const { AggregateError, Date, Error, Map, Number, Promise, Proxy, Reflect, Set, String, WeakMap } = globalThis;
  const { assign, create, defineProperty, defineProperties, keys } = Object;
  const { then } = Promise.prototype;

  /** @param {object} target @param {string} name @param {unknown} value */
  function define(target, name, value) {
    defineProperty(target, name, /** @type {object} */ ({ __proto__: null, value, writable: true, configurable: true }));
  }

  /** @param {string} name @param {unknown} value */
  const expose = (name, value) => define(globalThis, name, value);

  // Calls

  /** @type {Record<number, {resolve: (value: any) => void, reject: (error: Error) => void, stack: string}>} */
  const pending = create(null);
  /** The call that each error came from. @type {WeakMap<object, number>} */
  const origins = new WeakMap();
  /** The images and links that came beside each structured result. @type {WeakMap<object, unknown[]> | undefined} */
  let attachments;

  /** Each text, such as "[object Object]", that an object has become. The host keeps them out of arguments. */
  let objectsAsText = "";
  const { toString: tagOf } = Object.prototype;
  const { apply } = Reflect;
  /** @this {unknown} */
  function toString() {
    const text = apply(tagOf, this, []);
    if (!objectsAsText.includes(text)) objectsAsText += text;
    return text;
  }
  define(Object.prototype, "toString", toString);
  // Object.prototype.toString.call(value) asks for a type, and is no accident.
  define(toString, "call", (/** @type {unknown} */ value) => apply(tagOf, value, []));

  /** @param {number} form @param {unknown} server @param {unknown} name @param {unknown} [args] @param {boolean} [inner] Whether a saved script asks. */
  function request(form, server, name, args, inner) {
    // Noted now, while the script's line is still on the stack.
    const stack = scriptStack();
    return new Promise((resolve, reject) => {
      pending[host(form, server, name, args, objectsAsText, inner)] = { resolve, reject, stack };
    });
  }

  /** @param {string} server @param {string} name @param {boolean} inner */
  function tool(server, name, inner) {
    const call = (/** @type {unknown} */ args) => request(op.callForData, server, name, args, inner);
    call.text = (/** @type {unknown} */ args) => request(op.callForText, server, name, args, inner);
    call.raw = (/** @type {unknown} */ args) => request(op.callForRaw, server, name, args, inner);
    call.unchecked = (/** @type {unknown} */ args) => request(op.callUnchecked, server, name, args, inner);
    return call;
  }

  /** A server answers to any name, and the host says later whether the tool exists. @param {string} name */
  function server(name, inner = false, awaited = false) {
    const tools = create(null);
    /** @type {Set<string | symbol> | undefined} */
    let known;
    const names = () => (known ??= new Set(host(op.toolNames, name)));
    /** @param {unknown} _ @param {string | symbol} key */
    const get = (_, key) => {
      if (typeof key !== "string") return key === Symbol.toPrimitive ? () => `[server ${name}]` : undefined;
      const call = (tools[key] ??= tool(name, key, inner));
      if (key !== "then" && key !== "toJSON") return call;
      // The language itself calls these two, with a function or a key, which no tool takes.
      // Awaiting a server gives the same server, less its `then`.
      if (awaited && key === "then") return undefined;
      return assign((/** @type {unknown} */ args) =>
        (typeof args === "function" ? args(server(name, inner, true)) : typeof args === "string" ? `[server ${name}]` : call(args)), call);
    };
    return new Proxy(() => {}, {
      get,
      has: (_, key) => names().has(key),
      ownKeys: () => [...names()],
      getOwnPropertyDescriptor: (_, key) => (names().has(key) ? { value: get(_, key), enumerable: true, configurable: true } : undefined),
      apply() {
        throw new TypeError(`${name} is a server, not a function: call one of its tools, as ${name}.tool({…})`);
      },
    });
  }

  /** @param {number} form @returns {(id: unknown, args: unknown) => Promise<unknown>} */
  const byID = (form) => (id, args) => request(form, undefined, id, args);

  /** @param {unknown} key */
  const keyOf = (key) => (typeof key === "number" || typeof key === "bigint" ? String(key) : key);

  /** @param {unknown} key @param {unknown} value @returns {Promise<unknown>} */
  function store(key, value, last = false, stack = scriptStack()) {
    return new Promise((resolve, reject) => {
      // As with a script's own value, the host hands back one that holds promises.
      const id = host(op.store, last, keyOf(key), value);
      if (typeof id === "number") pending[id] = { resolve, reject, stack };
      else resolve(awaitWithin(value, new Set()).then((whole) => store(key, whole, true, stack)));
    });
  }

  expose("codemode", {
    call: assign(byID(op.callForData), { text: byID(op.callForText), raw: byID(op.callForRaw), unchecked: byID(op.callUnchecked) }),
    read: (/** @type {unknown} */ from, /** @type {unknown} */ uri) => request(op.read, from, uri),
    result: (/** @type {unknown} */ run, /** @type {unknown} */ n) => request(op.result, undefined, run, n === undefined ? n : Number(n)),
    store: (/** @type {unknown} */ key, /** @type {unknown} */ value) => store(key, value),
    load: (/** @type {unknown} */ key) => request(op.load, undefined, keyOf(key)),
    gunzip: engine.gunzip,
    diff: engine.diff,
  });

  // Timers

  /** @type {Record<number, {callback: Function, args: unknown[], repeats: boolean}>} */
  const timers = create(null);

  /** @param {boolean} repeats @param {unknown} callback @param {unknown} delay @param {unknown[]} args */
  function setTimer(repeats, callback, delay, args) {
    if (typeof callback !== "function") {
      throw new TypeError("a timer takes a function; to wait, write await new Promise(r => setTimeout(r, ms))");
    }
    const id = host(op.setTimer, Number(delay), repeats);
    timers[id] = { callback, args, repeats };
    return id;
  }

  /** @param {number} id */
  function clearTimer(id) {
    if (timers[id] && delete timers[id]) host(op.clearTimer, Number(id));
  }

  /** @typedef {(callback: unknown, ...rest: unknown[]) => number} Setter */
  expose("setTimeout", /** @type {Setter} */ ((callback, delay, ...args) => setTimer(false, callback, delay, args)));
  expose("setInterval", /** @type {Setter} */ ((callback, delay, ...args) => setTimer(true, callback, delay, args)));
  expose("setImmediate", /** @type {Setter} */ ((callback, ...args) => setTimer(false, callback, 0, args)));
  for (const name of ["clearTimeout", "clearInterval", "clearImmediate"]) expose(name, clearTimer);

  // Console

  /** Any value as text. It never throws, so that a log line cannot fail a run. @param {any} value @returns {string} */
  function show(value) {
    if (typeof value === "string") return value;
    try {
      if (typeof value === "function") return "[function]";
      if (typeof value !== "object" || value instanceof Error) return String(value);
      return serialize(value) ?? "undefined";
    } catch (error) {
      return `[cannot be shown: ${error instanceof Error ? error.message : "it throws"}]`;
    }
  }

  /** @param {string} prefix @returns {(...values: unknown[]) => void} */
  const logger = (prefix) => (...values) => {
    let next = 1;
    let line = values.length ? show(values[0]) : "";
    if (values.length > 1 && typeof values[0] === "string" && line.includes("%")) {
      line = line.replace(/%[sdifoOj%]/g, (mark) => (mark === "%%" ? "%" : next < values.length ? show(values[next++]) : mark));
    }
    while (next < values.length) line += " " + show(values[next++]);
    host(op.log, prefix + line);
  };

  const log = logger("");
  const failedAssertion = logger("[assertion failed] ");
  const counts = create(null);
  const clocks = create(null);
  const elapsed = (label = "default") => log(`${label}: ${Date.now() - clocks[label]} ms`);
  expose("console", {
    log, info: log, debug: log, trace: log, group: log, groupCollapsed: log,
    warn: logger("[warn] "),
    error: logger("[error] "),
    dir: (/** @type {unknown} */ value) => log(value),
    table: (/** @type {unknown} */ rows) => log(rows),
    assert: (/** @type {unknown} */ holds, /** @type {unknown[]} */ ...values) => void (holds || failedAssertion(...values)),
    count: (label = "default") => log(`${label}: ${(counts[label] = (counts[label] ?? 0) + 1)}`),
    countReset: (label = "default") => void delete counts[label],
    time: (label = "default") => void (clocks[label] = Date.now()),
    timeLog: elapsed,
    timeEnd: elapsed,
    groupEnd() {},
    clear() {},
  });

  // The catalog of search({code}). All but a tool's names is fetched when it is read, which keeps a
  // filter over thousands of names fast.

  const lazyFields = ["description", "inputSchema", "method", "path", "tags"];
  const INDEX = Symbol("index");

  /** @param {string} server @param {string} name @param {number} index @this {any} */
  function Tool(server, name, index) {
    this.server = server;
    this.name = name;
    this[INDEX] = index;
  }

  /** @type {Record<string, PropertyDescriptor>} */
  const accessors = {};
  for (const field of [...lazyFields, "outputSchema"]) {
    /** @type {unknown[]} */
    const values = [];
    accessors[field] = {
      /** @this {any} */
      get() { return (values[this[INDEX]] ??= host(op.toolField, this[INDEX], field)); },
      /** @this {any} */
      set(value) { values[this[INDEX]] = value; },
      enumerable: field !== "outputSchema",
      configurable: true,
    };
  }
  defineProperties(Tool.prototype, accessors);
  defineProperty(Tool.prototype, "toJSON", {
    value() {
      const plain = { ...this };
      for (const field of lazyFields) plain[field] = this[field];
      return plain;
    },
  });
  // QuickJS forgets the layout of a half-built object unless one is alive, and would work it out
  // again for each tool.
  defineProperty(Tool, "layouts", { value: [{}, { server: "" }, { server: "", name: "" }].map((fields) => assign(create(Tool.prototype), fields)) });

  /** @param {boolean} own Whether the script may list a tool's keys, which needs them on each object. */
  function listTools(own) {
    const { description, inputSchema, method, path, tags } = accessors;
    const ofMCP = { description, inputSchema }, ofOpenAPI = { description, inputSchema, method, path, tags };
    const tools = [];
    let index = 0;
    for (const [server, isOpenAPI, names] of host(op.catalog)) {
      const first = index;
      for (let i = 0, count = names.length; i < count; i++, index++) tools[index] = new /** @type {any} */ (Tool)(server, names[i], index);
      if (own) for (let i = first; i < index; i++) defineProperties(tools[i], isOpenAPI ? ofOpenAPI : ofMCP);
    }
    return tools;
  }

  // The end of a script

  /** @param {number} how @param {any} thrown @param {number} [saved] The call whose saved script threw. */
  function report(how, thrown, saved) {
    let text = "a value that cannot be shown was thrown", stack, origin;
    try {
      if (thrown instanceof Error) {
        origin = origins.get(thrown);
        text = origin === undefined ? `${thrown.name}: ${thrown.message}` : String(thrown.message);
        if (thrown instanceof AggregateError) text += ` (${thrown.errors.slice(0, 5).map(show).join("; ")})`;
        if (thrown.cause !== undefined) text += ` (cause: ${show(thrown.cause)})`;
        stack = thrown.stack;
      } else {
        text = `Uncaught ${show(thrown)}`;
      }
    } catch {
      // The text so far is the best there is.
    }
    host(how, text, stack, origin ?? -1, saved);
  }

  /** @param {unknown} thrown @param {number} [saved] */
  const fail = (thrown, saved) => report(saved === undefined ? op.throw : op.savedThrow, thrown, saved);

  /** A getter is not read again, since it may make a call each time. @param {object} value @returns {any[][]} */
  const membersOf = (value) =>
    (value instanceof Map ? [...value] : keys(value).map((key) => [key, Reflect.getOwnPropertyDescriptor(value, key)?.value]));

  /** The attachments of the results that a value holds whole. @param {unknown} value */
  function attachmentsWithin(value) {
    if (!attachments) return undefined;
    const found = [], objects = new Set([value]);
    for (const object of objects) {
      if (typeof object !== "object" || object === null) continue;
      found.push(...(attachments.get(object) ?? []));
      for (const [, member] of membersOf(object)) if (typeof member === "object") objects.add(member);
    }
    return found.length ? found : undefined;
  }

  /** Awaits the promises inside a value, in place. @param {any} value @param {Set<unknown>} seen @returns {Promise<unknown>} */
  async function awaitWithin(value, seen) {
    value = await value;
    if (typeof value !== "object" || value === null || seen.has(value)) return value;
    seen.add(value);
    const isMap = value instanceof Map;
    await Promise.all(membersOf(value).filter(([, member]) => typeof member === "object").map(async ([key, member]) => {
      member = await awaitWithin(member, seen);
      return isMap ? value.set(key, member) : Reflect.set(value, key, member);
    }));
    return value;
  }

  /** @param {unknown} value @param {number} [saved] The call whose saved script returned. @param {boolean} [last] */
  function finish(value, saved, last) {
    try {
      // The host hands back a value that holds promises, as `return ids.map(id => srv.get({id}))` does.
      if (host(saved === undefined ? op.return : op.savedReturn, value, last, attachmentsWithin(value), saved)) return;
      awaitWithin(value, new Set()).then((whole) => finish(whole, saved, true), (error) => fail(error, saved));
    } catch (error) {
      fail(error, saved);
    }
  }

  /** The saved scripts that the run has called. @type {((args: unknown) => () => Promise<unknown>)[]} */
  const savedScripts = [];

  return {
    /** @param {() => Promise<unknown>} main @param {string[]} [servers] Pairs of a global and its server. */
    execute(main, servers) {
      if (servers) for (let i = 0; i < servers.length; i += 2) expose(servers[i], server(servers[i + 1]));
      then.call(main(), finish, fail);
    },
    /** @param {string} server @param {string} name @param {unknown} args */
    callTool(server, name, args) {
      then.call(request(op.callForData, server, name, args === "" ? {} : args), finish, fail);
    },
    /** @param {(...servers: unknown[]) => typeof savedScripts[number]} bind @param {string[] | null} servers */
    loadSaved(bind, servers) {
      savedScripts[savedScripts.length] = apply(bind, undefined, (servers ?? []).map((name) => server(name, true)));
    },
    /** @param {number} id @param {number} index @param {unknown} args */
    runSaved(id, index, args) {
      then.call(savedScripts[index](args)(), (value) => finish(value, id), (error) => fail(error, id));
    },
    /** @param {() => Promise<unknown>} main @param {boolean} own */
    search(main, own) {
      expose("tools", listTools(own));
      then.call(main(), finish, fail);
    },
    /** @param {number} id @param {unknown} value @param {unknown[]} [beside] */
    resolve(id, value, beside) {
      const call = pending[id];
      delete pending[id];
      if (beside && typeof value === "object" && value !== null) (attachments ??= new WeakMap()).set(value, beside);
      call.resolve(value);
    },
    /** @param {number} id @param {string} message @param {object} details @param {unknown} data Empty if there is none. */
    reject(id, message, details, data) {
      const call = pending[id];
      if (!call) return false;
      delete pending[id];
      const error = new Error(message);
      define(error, "stack", call.stack);
      origins.set(assign(error, details, data === "" ? {} : { data }), id);
      call.reject(error);
      return true;
    },
    /** @param {number} id */
    fire(id) {
      const timer = timers[id];
      if (!timer.repeats) delete timers[id];
      try {
        Reflect.apply(timer.callback, undefined, timer.args);
      } catch (error) {
        fail(error);
      }
    },
    unobserved() {
      for (const reason of engine.unhandled()) report(op.unobserved, reason);
    },
  };
});
