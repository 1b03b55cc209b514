import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { ElicitRequestSchema, ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { connect, newClient, npmServer, scratch } from './client.mjs';

test('filesystem, memory and everything in one script', async (t) => {
  const folder = scratch();
  const animals = '[ {"name": "Otter", "age": 36.0}, {"name": "Ёжик", "age": 6} ]\n';
  writeFileSync(join(folder, 'animals.json'), animals);
  const agent = await connect(t, { mcpServers: {
    filesystem: npmServer('mcp-server-filesystem', [folder]),
    memory: npmServer('mcp-server-memory', [], { MEMORY_FILE_PATH: join(folder, 'memory.jsonl') }),
    everything: npmServer('mcp-server-everything', [], { GIVEN: 'yes' }),
  } });

  assert.deepEqual((await agent.client.listTools()).tools.map((tool) => tool.name).sort(), ['execute', 'search']);
  const answer = await agent.value(`
    const text = await filesystem.read_text_file.text({path: ${JSON.stringify(join(folder, 'animals.json'))}});
    const animals = JSON.parse(text);
    const [sum, env] = await Promise.all([
      everything.get_sum({a: animals[0].age, b: animals[1].age}),
      everything.get_env(),
      memory.create_entities({entities: animals.map(a => ({name: a.name, entityType: 'animal', observations: []}))}),
      filesystem.write_file({path: ${JSON.stringify(join(folder, 'copy.json'))}, content: text}),
    ]);
    return {sum, env: [env.GIVEN, env.ONLY_FOR_CODEMODE ?? null], names: (await memory.read_graph()).entities.map(e => e.name)};`);
  assert.match(answer.sum, /42/);
  assert.deepEqual(answer.env, ['yes', null]);
  assert.deepEqual(answer.names, ['Otter', 'Ёжик']);
  assert.equal(readFileSync(join(folder, 'copy.json'), 'utf8'), animals);

  assert.ok((await agent.search({ query: 'create a folder' }))._meta['codemode/hits'].includes('filesystem/create_directory'));
  assert.match((await agent.search({ server: 'everything' })).text, /Instructions/i);
  const image = await agent.execute('return everything.get_tiny_image()');
  assert.equal(image.content.filter((block) => block.type === 'image').length, 1);
  const linked = await agent.execute(`
    const link = (await everything.get_resource_links({count: 2})).find(block => block.uri?.includes('text'));
    return codemode.read('everything', link.uri);`);
  assert.match(linked.text, /plaintext resource/);
});

test("a server gets the client's roots, and their changes", async (t) => {
  const [first, second] = [scratch(), scratch()];
  let root = first;
  const client = newClient({ roots: { listChanged: true } });
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
  const agent = await connect(t, { mcpServers: { filesystem: npmServer('mcp-server-filesystem') } }, client);
  const reaches = async (folder) => {
    for (let tries = 0; !(await agent.execute('return filesystem.list_allowed_directories()')).text.includes(folder); tries++) {
      assert.ok(tries < 300, `${folder} is never allowed`);
      await sleep(100);
    }
  };
  await reaches(first);
  root = second;
  await client.sendRootsListChanged();
  await reaches(second);
});

test('a person approves or refuses a call in the client', async (t) => {
  const folder = scratch();
  const questions = [];
  const client = newClient({ elicitation: {} });
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    questions.push(params.message);
    if (params.message.includes('declined.txt')) return { action: 'decline' };
    return { action: 'accept', content: { allow: params.message.includes('allowed.txt') } };
  });
  const agent = await connect(t, {
    mcpServers: { filesystem: npmServer('mcp-server-filesystem', [folder]) },
    gates: [{ tools: ['filesystem/write_file'], action: 'approve', approver: 'caller', code: 'ask_first' }],
  }, client);
  const write = (name) => agent.execute(`return filesystem.write_file({path: ${JSON.stringify(join(folder, name))}, content: 'x'})`);

  assert.equal((await write('allowed.txt'))._meta['codemode/run'].status, 'done');
  assert.equal((await write('refused.txt'))._meta['codemode/run'].error, 'denied');
  // A client may decline by itself, so that is nobody's decision.
  assert.equal((await write('declined.txt'))._meta['codemode/run'].status, 'awaiting_approval');
  assert.equal(questions.length, 3);
  assert.deepEqual(['allowed.txt', 'refused.txt', 'declined.txt'].map((name) => existsSync(join(folder, name))), [true, false, false]);
});

test("a server's own question reaches the person", async (t) => {
  const client = newClient({ elicitation: {} });
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: { name: 'Given Name' } }));
  const agent = await connect(t, { mcpServers: { everything: npmServer('mcp-server-everything') } }, client);
  assert.match((await agent.execute('return everything.trigger_elicitation_request()')).text, /Given Name/);
});

test('progress arrives, and cancelling stops the script', async (t) => {
  const folder = scratch();
  const agent = await connect(t, { mcpServers: { filesystem: npmServer('mcp-server-filesystem', [folder]) } });
  await agent.execute('return filesystem.list_allowed_directories()');
  const file = join(folder, 'count.txt');
  const stop = new AbortController();
  await assert.rejects(agent.execute(`
    for (let i = 0; ; i++) {
      await filesystem.write_file({path: ${JSON.stringify(file)}, content: String(i)});
      await new Promise(resolve => setTimeout(resolve, 100));
    }`, { signal: stop.signal, onprogress: () => existsSync(file) && stop.abort() }), /abort/i);
  await sleep(1500);
  const count = readFileSync(file, 'utf8');
  await sleep(700);
  assert.equal(readFileSync(file, 'utf8'), count);
});
