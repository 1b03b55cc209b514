// The package's codeMcpServer and DynamicWorkerExecutor, with their defaults. They wrap a server in
// the same process, so a relay stands in for the mock. workerd binds I/O objects to the request that
// made them, which is why each request builds its own.
import { DynamicWorkerExecutor } from "@cloudflare/codemode";
import { codeMcpServer } from "@cloudflare/codemode/mcp";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/cfworker";

/** @type {import("@modelcontextprotocol/sdk/types.js").ListToolsResult} */
let listing;

/**
 * @param {string} url
 * @param {string} method
 * @param {object} params
 */
async function ask(url, method, params) {
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }) });
  return (await response.json()).result;
}

/** @param {string} url */
async function relayTo(url) {
  listing ??= await ask(url, "tools/list", {});
  const relay = new Server({ name: "mock", version: "1" }, { capabilities: { tools: {} }, jsonSchemaValidator: new CfWorkerJsonSchemaValidator() });
  relay.setRequestHandler(ListToolsRequestSchema, () => listing);
  relay.setRequestHandler(CallToolRequestSchema, ({ method, params }) => ask(url, method, params));
  // codeMcpServer is typed for McpServer, but needs only connect, which Server has too.
  return /** @type {import("@modelcontextprotocol/sdk/server/mcp.js").McpServer} */ (/** @type {unknown} */ (relay));
}

export default {
  /**
   * @param {Request} request
   * @param {{MOCK: string, LOADER: any}} bindings
   */
  async fetch(request, { MOCK, LOADER }) {
    if (request.method !== "POST") return new Response(null, { status: 405 });
    const server = await codeMcpServer({ server: await relayTo(MOCK), executor: new DynamicWorkerExecutor({ loader: LOADER }) });
    const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
    await server.connect(transport);
    return transport.handleRequest(request);
  },
};
