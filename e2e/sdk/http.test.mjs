import assert from 'node:assert/strict';
import { test } from 'node:test';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { agent, newClient } from './client.mjs';

test('a whole session on Streamable HTTP', async () => {
  const client = newClient();
  const transport = new StreamableHTTPClientTransport(new URL(process.env.CODEMODE_URL), {
    requestInit: { headers: { authorization: `Bearer ${process.env.CODEMODE_KEY}` } },
  });
  await client.connect(transport);
  assert.deepEqual(await agent(client).value('return Promise.all([1, 2].map(n => mock.echo({n})))'), [{ n: 1 }, { n: 2 }]);
  assert.deepEqual((await client.listTools()).tools.map((tool) => tool.name), ['search', 'execute', 'mock_say']);
  assert.equal((await agent(client).call('mock_say', { text: 'pinned' })).text, 'pinned');
  await transport.terminateSession();
  await client.close();
});
