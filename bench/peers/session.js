import { Agent, request } from "node:http";
import { readText } from "./server.js";

const patienceMs = 30_000;

/** One MCP client on one kept-alive connection. It speaks 2025-06-18, which every contender knows. */
export class Session {
  #agent = new Agent({ keepAlive: true, noDelay: true, timeout: patienceMs });
  /** @type {Record<string, string>} */
  #headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  #lastId = 0;
  #url;

  /** @param {string} url */
  constructor(url) {
    this.#url = url;
  }

  async open() {
    const clientInfo = { name: "bench", version: "1" };
    const { protocolVersion } = await this.#ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
    this.#headers["mcp-protocol-version"] = protocolVersion;
    await this.#post({ method: "notifications/initialized" });
    return this;
  }

  close() {
    this.#agent.destroy();
  }

  /**
   * Calls a tool, and throws unless its text is the expected answer.
   * @param {string} name
   * @param {object} args
   * @param {RegExp} expected
   */
  async check(name, args, expected) {
    /** @type {{content: {text?: string}[], isError?: boolean}} */
    const { content, isError } = await this.#ask("tools/call", { name, arguments: args });
    const text = content.map((block) => block.text).join("\n");
    if (isError || !expected.test(text)) throw new Error(`expected ${expected}, got ${text.slice(0, 300)}`);
  }

  /**
   * @param {string} method
   * @param {object} params
   */
  async #ask(method, params) {
    const id = ++this.#lastId;
    const response = await this.#post({ id, method, params });
    const texts = response.isStream ? response.body.match(/(?<=^data: *)\{.*/gm) ?? [] : [response.body];
    const reply = texts.map((text) => JSON.parse(text)).find((message) => message.id === id && message.result);
    if (!reply) throw new Error(`${method} has no result: ${response.body.slice(0, 300)}`);
    return reply.result;
  }

  /** @param {object} message */
  async #post(message) {
    /** @type {import("node:http").IncomingMessage} */
    const response = await new Promise((resolve, reject) => {
      const outgoing = request(this.#url, { method: "POST", agent: this.#agent, headers: this.#headers }, resolve);
      outgoing.on("error", reject).on("timeout", () => outgoing.destroy(new Error(`silent for ${patienceMs} ms`)));
      outgoing.end(JSON.stringify({ jsonrpc: "2.0", ...message }));
    });
    const session = response.headers["mcp-session-id"];
    if (session) this.#headers["mcp-session-id"] = String(session);
    const body = await readText(response);
    if (Number(response.statusCode) >= 300) throw new Error(`HTTP ${response.statusCode}: ${body.slice(0, 300)}`);
    return { body, isStream: response.headers["content-type"]?.includes("event-stream") };
  }
}
