// Runs a script that needs a sign-in, with the official SDK's client. Prints the link that the user is
// asked to open, and then the answer. Its arguments are codemode's URL, a token and the script.
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema, ElicitationCompleteNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { agent, newClient } from './client.mjs';

const [url, token, code] = process.argv.slice(2);
const client = newClient({ elicitation: { url: {} } });
client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
  console.log(params.url);
  return { action: 'accept' };
});
client.setNotificationHandler(ElicitationCompleteNotificationSchema, () => console.log('complete'));
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }));
console.log((await agent(client).execute(code)).text);
await client.close();
