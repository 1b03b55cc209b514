import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { connect, npmServer } from './client.mjs';

test('a screenshot of a local page comes back as an image', async (t) => {
  const site = createServer((_, response) => response.setHeader('content-type', 'text/html').end('<title>Local page</title><h1>Hello</h1>'));
  await once(site.listen(0, '127.0.0.1'), 'listening');
  t.after(() => site.close().closeAllConnections());
  const flags = ['--no-usage-statistics', '--no-performance-crux', '--headless', '--isolated', '--executablePath', process.env.CHROMIUM,
    '--chrome-arg=--disable-background-networking', '--chrome-arg=--disable-component-update',
    ...(process.getuid?.() === 0 ? ['--chrome-arg=--no-sandbox'] : [])];
  const env = { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1', CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY: '1' };
  const agent = await connect(t, { mcpServers: { 'chrome-devtools': npmServer('chrome-devtools-mcp', flags, env) } });

  await agent.execute('await chrome_devtools.list_pages()');
  const found = await agent.search({ code: 'return tools.map(t => t.name).filter(name => /navigate|screenshot/.test(name)).sort()' });
  assert.deepEqual(JSON.parse(found.text), ['navigate_page', 'take_screenshot']);
  assert.equal((await agent.search({ query: 'screenshot' }))._meta['codemode/hits'][0], 'chrome-devtools/take_screenshot');

  const opened = await agent.execute(`return chrome_devtools.navigate_page({pageId: 1, url: 'http://127.0.0.1:${site.address().port}/'})`);
  assert.match(opened.text, /Local page/);
  // A second run, since the browser keeps its state between them.
  const shot = await agent.execute('return chrome_devtools.take_screenshot({pageId: 1})');
  const image = shot.content.find((block) => block.type === 'image');
  assert.ok(image, shot.text);
  assert.equal(Buffer.from(image.data, 'base64').toString('latin1', 1, 4), 'PNG');
  assert.ok(!shot.text.includes(image.data.slice(0, 100)));
});
