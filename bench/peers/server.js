// An MCP server cut down to what the comparison needs, so that it adds as little time as it can:
// Streamable HTTP, no sessions, no validation, and every reply plain JSON.
import { createServer } from "node:http";

/** @typedef {{name: string, description: string, inputSchema: object, annotations?: object}} Tool */
/** @typedef {(tool: string, args: Record<string, any>) => Promise<string>} Handler What it throws is the tool's error. */

/**
 * @param {number} port
 * @param {Tool[]} tools
 * @param {Handler} handle
 */
export function serveTools(port, tools, handle) {
  /** @param {{method: string, params?: any}} message */
  async function outcome({ method, params }) {
    switch (method) {
      case "initialize":
        return { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "bench", version: "1" } } };
      case "ping":
        return { result: {} };
      case "tools/list":
        return { result: { tools } };
      case "tools/call":
        try {
          return { result: { content: [{ type: "text", text: await handle(params.name, params.arguments ?? {}) }] } };
        } catch (error) {
          return { result: { content: [{ type: "text", text: String(error) }], isError: true } };
        }
      default:
        return { error: { code: -32601, message: `no method ${method}` } };
    }
  }

  const server = createServer({ noDelay: true, keepAliveTimeout: 300_000 }, async (request, response) => {
    if (request.url !== "/mcp") return response.writeHead(404).end();
    if (request.method !== "POST") return response.writeHead(405).end();
    const message = await readText(request).then(JSON.parse).catch(() => null);
    if (message?.id === undefined) return response.writeHead(message ? 202 : 400).end();
    const reply = { jsonrpc: "2.0", id: message.id, ...(await outcome(message)) };
    response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
  });
  server.listen(port, "127.0.0.1");
}

/**
 * Reads a body by events, which costs less than node:stream/consumers.
 * @param {import("node:http").IncomingMessage} body
 * @returns {Promise<string>}
 */
export function readText(body) {
  return new Promise((resolve, reject) => {
    /** @type {Buffer[]} */
    const pieces = [];
    body.on("data", (piece) => pieces.push(piece));
    body.on("end", () => resolve(Buffer.concat(pieces).toString()));
    body.on("error", reject);
  });
}
