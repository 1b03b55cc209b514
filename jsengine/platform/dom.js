// DOMParser, read-only. A document is bytes that internal/dom writes, and a node is a number in it.
/** @param {Natives} natives */
(natives) => {
  "use strict";

  const { find, define } = natives;
  const parse = find("parseDocument"), read = find("readNode"), search = find("searchNodes");

  // internal/dom/document.go has the same fields and kinds, and library_dom.go the same requests.
  const KIND = 0, PARENT = 1, END = 2, PREVIOUS = 3, CONTENT = 4, FIELDS = 8;
  const ELEMENT = 1, ATTRIBUTE = 2, TEXT = 3, COMMENT = 8, DOCUMENT = 9;
  const NAME = 0, TEXT_CONTENT = 1, INNER_MARKUP = 2, OUTER_MARKUP = 3, ATTRIBUTE_VALUE = 4;
  const FIRST = 0, ALL = 1, NAMED = 2, MATCHES = 3;

  class Tree {
    /** @type {any[]} Each node has one object, so that two can be compared. */
    #nodes = [];

    /** @param {Uint8Array} bytes @param {boolean} isHTML */
    constructor(bytes, isHTML) {
      this.bytes = bytes;
      this.isHTML = isHTML;
      this.words = new Int32Array(bytes.buffer, 4, FIELDS * new Int32Array(bytes.buffer, 0, 1)[0]);
    }

    /** @param {number} at @returns {any} */
    node(at) {
      const kind = this.words[at * FIELDS + KIND];
      return (this.#nodes[at] ??= new (kind === ELEMENT ? Element : kind === DOCUMENT ? Document : Node)(this, at));
    }
  }

  /** An array, which has more methods than a browser's lists. @template T @extends {Array<T>} */
  class NodeList extends Array {
    static get [Symbol.species]() { return Array; }
    /** @param {number} i */
    item(i) { return this[i] ?? null; }
  }
  /** @type {(items: any[]) => any[]} */
  const list = (items) => Object.setPrototypeOf(items, NodeList.prototype);

  /** @type {(node: Node, request: number, name?: string) => any} */
  let readOf;
  /** @type {(node: Node, request: number, text: unknown) => any} */
  let searchOf;
  /** @type {(node: Node) => boolean} */
  let inHTML;
  /** @type {(node: Node) => any[]} */
  let attributesOf;

  class Node {
    #tree;
    #at;

    static {
      readOf = (node, request, name) => read(node.#tree.bytes, node.#tree.isHTML, node.#at, request, name);
      searchOf = (node, request, text) => search(node.#tree.bytes, node.#tree.isHTML, node.#at, request, `${text}`).map((at) => node.#tree.node(at));
      inHTML = (node) => node.#tree.isHTML;
      attributesOf = (node) => node.#siblings(node.#at + 1, node.#field(CONTENT));
    }

    /** @param {Tree} tree @param {number} at */
    constructor(tree, at) {
      this.#tree = tree;
      this.#at = at;
    }

    /** @param {number} field */
    #field(field, at = this.#at) { return this.#tree.words[at * FIELDS + field]; }

    /** @param {number} from @param {number} end @param {number} [kind] */
    #siblings(from, end, kind) {
      const { words } = this.#tree, nodes = [];
      for (let at = from; at < end; at = words[at * FIELDS + END]) {
        if (!kind || words[at * FIELDS + KIND] === kind) nodes.push(this.#tree.node(at));
      }
      return list(nodes);
    }

    // A loop over children[i] asks for the list at each step.
    /** @type {any[] | undefined} */
    #childNodes;
    /** @type {any[] | undefined} */
    #children;
    get childNodes() { return (this.#childNodes ??= /** @type {any[]} */ (Object.freeze(this.#siblings(this.#field(CONTENT), this.#field(END))))); }
    get children() { return (this.#children ??= /** @type {any[]} */ (Object.freeze(this.#siblings(this.#field(CONTENT), this.#field(END), ELEMENT)))); }

    get nodeType() { return this.#field(KIND); }
    get nodeName() {
      const name = { [TEXT]: "#text", [COMMENT]: "#comment", [DOCUMENT]: "#document" }[this.nodeType];
      return name ?? readOf(this, NAME);
    }
    get nodeValue() { return this.nodeType === ELEMENT || this.nodeType === DOCUMENT ? null : this.textContent; }
    get data() { return this.nodeValue ?? undefined; }
    get wholeText() { return this.data; }
    get length() { return this.data?.length; }
    get name() { return this.nodeName; }
    /** @returns {string | undefined} */
    get localName() { return this.nodeType === ATTRIBUTE ? this.name.replace(/^.*?:/, "") : undefined; }
    get value() { return this.data; }
    get textContent() { return readOf(this, TEXT_CONTENT); }
    get ownerDocument() { return this.#at === 0 ? null : this.#tree.node(0); }
    get parentNode() { return this.#at === 0 ? null : this.#tree.node(this.#field(PARENT)); }
    get parentElement() { return this.#field(PARENT) === 0 ? null : this.parentNode; }
    get firstChild() { return this.childNodes[0] ?? null; }
    get lastChild() { return this.childNodes.at(-1) ?? null; }
    get firstElementChild() { return this.children[0] ?? null; }
    get lastElementChild() { return this.children.at(-1) ?? null; }
    get childElementCount() { return this.children.length; }
    get previousSibling() { return this.#field(PREVIOUS) === 0 ? null : this.#tree.node(this.#field(PREVIOUS)); }
    get nextSibling() { return this.#field(END) < this.#field(END, this.#field(PARENT)) ? this.#tree.node(this.#field(END)) : null; }
    get previousElementSibling() { return nearestElement(this, "previousSibling"); }
    get nextElementSibling() { return nearestElement(this, "nextSibling"); }

    hasChildNodes() { return this.#field(CONTENT) < this.#field(END); }
    /** @param {Node | null} other */
    contains(other) { return other instanceof Node && other.#tree === this.#tree && other.#at >= this.#at && other.#at < this.#field(END); }

    /** @param {string} selector */
    querySelector(selector) { return searchOf(this, FIRST, selector)[0] ?? null; }
    /** @param {string} selector */
    querySelectorAll(selector) { return list(searchOf(this, ALL, selector)); }
    /** @param {string} name */
    getElementsByTagName(name) { return list(searchOf(this, NAMED, name)); }
    /** @param {string | null} namespace @param {string} name */
    getElementsByTagNameNS(namespace, name) {
      const named = this.querySelectorAll(name === "*" ? name : escaped(name));
      return list(named.filter((element) => namespace === "*" || element.namespaceURI === (namespace || null)));
    }
    /** @param {string} names */
    getElementsByClassName(names) {
      const classes = words(names).map((name) => `.${escaped(name)}`).join("");
      return classes ? this.querySelectorAll(classes) : list([]);
    }

    // A node that is returned or logged shows what it holds.
    toJSON() { return this.nodeType === ATTRIBUTE ? { name: this.name, value: this.value } : this.nodeValue ?? readOf(this, OUTER_MARKUP); }
  }

  /** @type {(node: any, direction: string) => Element | null} */
  const nearestElement = (node, direction) => {
    do node = node[direction];
    while (node !== null && node.nodeType !== ELEMENT);
    return node;
  };
  /** @param {string} name */
  const escaped = (name) => `${name}`.replace(/[^\w\x80-\uffff]/g, "\\$&");
  /** @param {string} text */
  const words = (text) => `${text}`.match(/\S+/g) ?? [];
  /** @param {string} name */
  const camelCase = (name) => name.replace(/-[a-z]/g, (part) => part[1].toUpperCase());

  class Element extends Node {
    /** @type {any[] | undefined} A loop over rows[i] asks for the list at each step. */
    #rows;

    get tagName() { return inHTML(this) ? readOf(this, NAME).toUpperCase() : readOf(this, NAME); }
    get nodeName() { return this.tagName; }
    /** @returns {string} */
    get localName() { return inHTML(this) ? readOf(this, NAME) : this.tagName.replace(/^.*?:/, ""); }
    get prefix() { return inHTML(this) ? null : /^(.*?):/.exec(this.tagName)?.[1] ?? null; }
    get namespaceURI() { return inHTML(this) ? "http://www.w3.org/1999/xhtml" : this.lookupNamespaceURI(this.prefix); }
    get innerHTML() { return readOf(this, INNER_MARKUP); }
    get outerHTML() { return readOf(this, OUTER_MARKUP); }
    get innerText() { return this.textContent; }
    get text() { return this.textContent; }
    get className() { return this.getAttribute("class") ?? ""; }
    get classList() {
      const names = list(words(this.className));
      define(names, "contains", names.includes);
      define(names, "value", this.className);
      define(names, "toString", () => this.className);
      return names;
    }
    get attributes() {
      const attributes = attributesOf(this);
      define(attributes, "getNamedItem", (/** @type {string} */ name) => attributes.find((attribute) => attribute.name === name) ?? null);
      for (const attribute of attributes) if (!(attribute.name in attributes)) define(attributes, attribute.name, attribute);
      return attributes;
    }
    get dataset() {
      const data = attributesOf(this).filter(({ name }) => name.startsWith("data-"));
      return Object.fromEntries(data.map(({ name, value }) => [camelCase(name.slice(5)), value]));
    }
    /** @returns {string} */
    get value() {
      if (this.tagName === "TEXTAREA") return this.textContent;
      if (this.tagName === "SELECT") return (this.querySelector("option[selected]") ?? this.querySelector("option"))?.value ?? "";
      if (this.tagName === "OPTION") return this.getAttribute("value") ?? this.textContent.trim();
      return this.getAttribute("value") ?? (this.matches("input[type=checkbox], input[type=radio]") ? "on" : "");
    }
    get type() { return this.tagName === "INPUT" ? this.getAttribute("type")?.toLowerCase() ?? "text" : this.getAttribute("type") ?? ""; }
    get style() {
      const declarations = (this.getAttribute("style") ?? "").matchAll(/([\w-]+)\s*:\s*((?:\([^)]*\)|[^;])*)/g);
      return Object.fromEntries(declarations.map(([, name, value]) => [camelCase(name.toLowerCase()), value.replace("!important", "").trim()]));
    }
    get rows() {
      const parts = [":scope > thead > tr", ":scope > tr, :scope > tbody > tr", ":scope > tfoot > tr"];
      return (this.#rows ??= /** @type {any[]} */ (Object.freeze(list(parts.flatMap((part) => this.querySelectorAll(part))))));
    }
    get cells() { return this.querySelectorAll(":scope > td, :scope > th"); }
    get tHead() { return this.querySelector(":scope > thead"); }
    get tBodies() { return this.querySelectorAll(":scope > tbody"); }
    get tFoot() { return this.querySelector(":scope > tfoot"); }
    get caption() { return this.querySelector(":scope > caption"); }
    get cellIndex() { return this.parentElement?.cells.indexOf(this); }
    /** @returns {number | undefined} */
    get rowIndex() { return this.closest("table")?.rows.indexOf(this); }
    get options() { return this.querySelectorAll("option"); }
    get selectedIndex() { return this.options.length ? Math.max(this.options.findIndex((option) => option.selected), 0) : -1; }
    get elements() { return this.querySelectorAll("input, select, textarea, button"); }

    /** @param {string} name @returns {string | null} */
    getAttribute(name) { return readOf(this, ATTRIBUTE_VALUE, `${name}`); }
    /** @param {string} name */
    hasAttribute(name) { return this.getAttribute(name) !== null; }
    hasAttributes() { return attributesOf(this).length > 0; }
    getAttributeNames() { return attributesOf(this).map(({ name }) => name); }
    /** @param {string | null} namespace @param {string} name */
    getAttributeNS(namespace, name) {
      if (!namespace) return this.getAttribute(name);
      return attributesOf(this).find((a) => a.name.endsWith(`:${name}`) && this.lookupNamespaceURI(a.name.split(":")[0]) === namespace)?.value ?? null;
    }
    /** @param {string | null} prefix @returns {string | null} */
    lookupNamespaceURI(prefix) {
      if (prefix === "xml") return "http://www.w3.org/XML/1998/namespace";
      return (this.getAttribute(prefix ? `xmlns:${prefix}` : "xmlns") ?? this.parentElement?.lookupNamespaceURI(prefix)) || null;
    }
    /** @param {string} selector */
    matches(selector) { return searchOf(this, MATCHES, selector).length > 0; }
    /** @param {string} selector @returns {Element | null} */
    closest(selector) { return this.matches(selector) ? this : this.parentElement?.closest(selector) ?? null; }
  }

  /** @type {(names: string[], read: (element: Element, name: string) => unknown) => void} */
  const reflect = (names, read) => {
    for (const name of names) Object.defineProperty(Element.prototype, name, { configurable: true, get() { return read(this, name); } });
  };
  // A document has no address, so href and src are as they were written.
  reflect(["id", "href", "src", "srcset", "alt", "title", "name", "content", "rel", "target", "lang", "action", "method", "placeholder", "dateTime"],
    (element, name) => element.getAttribute(name) ?? "");
  reflect(["htmlFor"], (element) => element.getAttribute("for") ?? "");
  reflect(["checked", "disabled", "selected", "required", "hidden"], (element, name) => element.hasAttribute(name));
  reflect(["colSpan", "rowSpan"], (element, name) => parseInt(element.getAttribute(name) ?? "") || 1);
  reflect(["width", "height"], (element, name) => parseInt(element.getAttribute(name) ?? "") || 0);
  reflect(["protocol", "host", "hostname", "port", "origin", "pathname", "search", "hash"], (element, name) => {
    const { URL } = natives.load("url"), href = element.getAttribute("href") ?? "";
    if (URL.canParse(href)) return new URL(href)[name];
    const isOfPath = /pathname|search|hash/.test(name);
    return isOfPath ? new URL(href, "http://unknown")[name] : "";
  });

  class Document extends Node {
    get documentElement() { return this.firstElementChild; }
    get head() { return this.querySelector(":root > head"); }
    get body() { return this.querySelector(":root > body"); }
    get title() { return words(this.querySelector("title")?.textContent ?? "").join(" "); }
    get links() { return this.querySelectorAll("a[href], area[href]"); }
    get images() { return this.querySelectorAll("img"); }
    get forms() { return this.querySelectorAll("form"); }
    get scripts() { return this.querySelectorAll("script"); }
    /** @param {string} name */
    getElementsByName(name) { return list(this.querySelectorAll("[name]").filter((element) => element.name === name)); }
    /** @param {string} id */
    getElementById(id) { return id === "" ? null : this.querySelector(`#${escaped(id)}`); }
  }

  // A script is not strict, so without a setter an assignment would be lost in silence.
  const refuseChange = () => {
    throw new TypeError("A parsed document is read-only. To leave parts out, select the others, as with :not(script, style) or filter.");
  };
  for (const { prototype } of [Node, Element, Document]) {
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      if (get) Object.defineProperty(prototype, name, { set: refuseChange });
    }
  }
  for (const name of ["remove", "removeChild", "append", "appendChild", "insertBefore", "replaceWith", "setAttribute", "removeAttribute", "cloneNode", "createElement"]) {
    define(Node.prototype, name, refuseChange);
  }
  const KINDS = { ELEMENT_NODE: ELEMENT, ATTRIBUTE_NODE: ATTRIBUTE, TEXT_NODE: TEXT, CDATA_SECTION_NODE: 4, COMMENT_NODE: COMMENT, DOCUMENT_NODE: DOCUMENT };
  for (const holder of [Node, Node.prototype]) Object.assign(holder, KINDS);

  class DOMParser {
    /** @param {unknown} text @param {string} type */
    parseFromString(text, type) {
      const isHTML = type === "text/html";
      if (!isHTML && !/[/+]xml$/.test(type)) throw new TypeError(`parseFromString takes the type "text/html" or "text/xml", not ${type}`);
      return new Tree(parse(natives.textOf("parseFromString", text), isHTML, (size) => new Uint8Array(size)), isHTML).node(0);
    }
  }

  class XMLSerializer {
    /** @param {Node} node */
    serializeToString(node) { return readOf(node, OUTER_MARKUP); }
  }

  return { DOMParser, XMLSerializer, Node };
};
