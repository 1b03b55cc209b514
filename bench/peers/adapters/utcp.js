// @utcp/code-mode with its own MCP client. It is a library, so our bare server offers it.
import "@utcp/mcp";
import { CodeModeUtcpClient } from "@utcp/code-mode";
import { serveTools } from "../server.js";

/** @type {import("../contenders.js").Site} */
const { port, mock } = JSON.parse(process.argv[2]);

const utcp = await CodeModeUtcpClient.create();
const manual = { name: "mock", call_template_type: "mcp", config: { mcpServers: { mock: { transport: "http", url: mock } } } };
await utcp.registerManual(manual);

const execute = {
  name: "execute",
  description: [CodeModeUtcpClient.AGENT_PROMPT_TEMPLATE, await utcp.getAllToolsTypeScriptInterfaces()].join("\n\n"),
  inputSchema: { type: "object", properties: { code: { type: "string" } }, required: ["code"] },
};
serveTools(port, [execute], async (_, { code }) => {
  const outcome = await utcp.callToolChain(code);
  const failure = outcome.logs.find((line) => line.startsWith("[ERROR] Code execution failed"));
  if (failure) throw new Error(failure);
  return JSON.stringify(outcome);
});
