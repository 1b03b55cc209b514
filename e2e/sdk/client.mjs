// Starts codemode on a configuration and connects the official TypeScript SDK's client to it.
import assert from 'node:assert/strict';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

export const npmServer = (name, args = [], env = {}) => ({ command: join(import.meta.dirname, '../node_modules/.bin', name), args, env });

export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'codemode-sdk-')));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const newClient = (capabilities = {}) => new Client({ name: 'e2e', version: '1' }, { capabilities });

export async function connect(t, config, client = newClient()) {
  const home = scratch();
  writeFileSync(join(home, 'codemode.json'), JSON.stringify(config));
  const args = ['serve', '--config', join(home, 'codemode.json'), '--data-dir', join(home, 'data')];
  await client.connect(new StdioClientTransport({ command: process.env.CODEMODE_BIN, args, env: { ...process.env, ONLY_FOR_CODEMODE: 'private' } }));
  t.after(() => client.close());
  return agent(client);
}

export function agent(client) {
  const call = async (name, args, options) => {
    const result = await client.callTool({ name, arguments: args }, undefined, { timeout: 120_000, ...options });
    return { ...result, text: result.content.filter((block) => block.type === 'text').map((block) => block.text).join('\n') };
  };
  return {
    client,
    call,
    search: (args) => call('search', args),
    execute: (code, options) => call('execute', { code }, options),
    async value(code) {
      const result = await call('execute', { code });
      assert.ok(!result.isError, result.text);
      return JSON.parse(result.content[0].text);
    },
  };
}
