import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test } from 'vitest';
import { closeTools, listTools, reconcile, recover } from '../../activities/agent/workspace/index.js';
import { makeServer } from './server.js';
import { isRunning, jobWith } from './support.js';

const local = { command: process.execPath, args: [fileURLToPath(new URL('server.js', import.meta.url))] };
const whoIs = async (job) => JSON.parse((await job.call(job.policy.tools.at(-1).name, {})).output);

test('a local server is listed once, gets only what the job names, and its failures are values', async () => {
  const job = await jobWith(
    {},
    {
      mcp: {
        box: { ...local, env: { A: 'b' }, effects: { hang: 'idempotent' }, writes: ['outbox'] },
      },
      rules: [{ text: 'Hands off.', protect: ['outbox', 'ledger'] }],
      tools: ['box', 'read'],
    },
  );
  const { workspace, policy } = job;
  expect(policy.tools.map(({ name, effect }) => `${name} ${effect}`)).toEqual([
    'read read-only',
    'box__crash unsafe',
    'box__hang idempotent',
    'box__refuse unsafe',
    'box__send unsafe',
    expect.stringMatching(/^box__who_am_i_\w{6} unsafe$/),
  ]);
  expect(await listTools(workspace, ['box__send'])).toEqual([policy.tools[4]]);
  const first = await whoIs(job);
  expect(first.env.A).toBe('b');
  expect(JSON.stringify(first.env)).not.toMatch(/ANTHROPIC|STINT_HOME/);

  expect((await job.call('box__send', { to: 'x' })).failure?.class).toBe('bad-input');
  expect(await job.call('box__refuse', {})).toMatchObject({
    output: 'No.',
    failure: { class: 'tool-error' },
  });
  expect((await job.call('box__send', { to: ['outbox', 'ledger'] })).failure?.class).toBe('protected');
  expect(['outbox', 'ledger'].map(job.text)).toEqual(['sent\n', null]);
  expect(
    await reconcile(workspace, policy, { name: 'box__send', input: { to: [] } }, policy.baseline),
  ).toEqual({ kind: 'unknown' });

  workspace.mcp.box.timeout = 0.1;
  expect((await job.call('box__hang', {})).failure).toEqual({ class: 'timeout', retry: 'yes' });
  workspace.mcp.box.timeout = 120;
  expect(isRunning(first.pid)).toBe(false);
  expect((await job.call('box__crash', {})).failure).toEqual({ class: 'crashed', retry: 'unknown' });
  const { pid } = await whoIs(job);
  await recover(workspace);
  expect(isRunning(pid)).toBe(false);
});

test('a server that cannot start is reported in its own words', async () => {
  const mcp = { bad: { command: 'sh', args: ['-c', 'read _; echo no such mailbox >&2'] } };
  await expect(jobWith({}, { mcp })).rejects.toThrow(/"bad".*no such mailbox/s);
  await expect(jobWith({}, { mcp: { bad: { command: 'no-such-program' } } })).rejects.toThrow('ENOENT');
});

async function remote(file = {}, make = makeServer) {
  const sessions = new Map();
  const tokens = new Set();
  const server = createServer(async (request, response) => {
    tokens.add(request.headers.authorization);
    const id = request.headers['mcp-session-id'];
    if (id && !sessions.has(id)) return void response.writeHead(404).end();
    const transport =
      sessions.get(id) ??
      new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => void sessions.set(id, transport),
        onsessionclosed: (id) => void sessions.delete(id),
      });
    if (!id) await make().connect(transport);
    await transport.handleRequest(request, response);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const mcp = { mail: { url: `http://127.0.0.1:${server.address().port}/mcp`, tokenEnv: 'MAIL_TOKEN' } };
  const job = await jobWith(
    {},
    { mcp, before: (_, { env }) => Object.assign(env, { MAIL_TOKEN: 'made-up' }), ...file },
  );
  return { job, sessions, tokens };
}

test('a server over HTTP gets its token, may forget a session, and is told when the job is done', async () => {
  const { job, sessions, tokens } = await remote();
  sessions.clear();
  expect((await job.call('mail__send', { to: [] })).output).toBe('sent');
  await closeTools(job.workspace);
  expect([sessions.size, [...tokens]]).toEqual([0, ['Bearer made-up']]);
});

test('a choice at the top of a schema, which the API refuses, is put in words', async () => {
  const branch = (name) => ({ properties: { [name]: { type: 'string' } }, required: [name] });
  const inputSchema = { type: 'object', oneOf: [branch('id'), branch('title')] };
  const { job } = await remote({}, () => {
    const made = makeServer();
    made.server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [{ name: 'find', inputSchema }] }));
    return made;
  });
  expect(job.policy.tools.find(({ name }) => name === 'mail__find').inputSchema).toEqual({
    type: 'object',
    description: expect.stringContaining(JSON.stringify({ oneOf: inputSchema.oneOf })),
    properties: { id: { type: 'string' }, title: { type: 'string' } },
  });
});

test('a call that ran is never reported as one that was turned away', async () => {
  const outputSchema = { type: 'object', properties: { id: { type: 'string' } } };
  const { job } = await remote({}, () => {
    const made = makeServer();
    const tools = ['plain', 'late'].map((name) => ({ name, inputSchema: { type: 'object' }, outputSchema }));
    made.server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
    made.server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
      if (params.name === 'late') throw Object.assign(new Error('Sent, but'), { code: -32600 });
      return { content: [{ type: 'text', text: 'Sent.' }] };
    });
    return made;
  });
  expect(await job.call('mail__plain', {})).toMatchObject({ output: 'Sent.', failure: null });
  expect((await job.call('mail__late', {})).failure?.retry).toBe('unknown');
});

test('any address outside the domain needs approval, however it is written', async () => {
  const rules = [{ text: 'Ask first.', approve: { tool: 'send', argument: 'to', outside: 'example.com' } }];
  const { job } = await remote({ rules });
  const verdict = (address) =>
    job.gate('mail__send', { to: ['a@example.com', address], body: 'Ask c@example.org' });
  for (const inside of ['B@Example.COM', 'Bo <b@example.com>, c@example.com']) {
    expect(await verdict(inside)).toEqual({ kind: 'allow' });
  }
  expect(await verdict('b@example.org')).toEqual({
    kind: 'approve',
    rule: 'Ask first.',
    reason: 'b@example.org is outside example.com',
  });
  for (const outside of [
    'b@example.com.example.org',
    'b@sub.example.com',
    '"b@example.com" <c@example.org>',
    'b@example.com;c@example.org',
    'b@example.com@example.org',
    'b%example.org@example.com',
    'b＠example.org',
    'b @ example.org',
    'b@other',
  ]) {
    expect([outside, (await verdict(outside)).kind]).toEqual([outside, 'approve']);
  }
});

test("a server's script in the workspace cannot be edited, nor what it imports", async () => {
  const job = await jobWith(
    {
      'tools/server.js': "import './a.js';",
      'tools/a.js': "require('../lib/b')",
      'lib/b.js': '',
      'lib/c.js': '',
    },
    { mcp: { box: { command: 'node', args: ['tools/server.js'] } }, tools: ['write'] },
  );
  const kindOf = async (path) => (await job.gate('write', { path, content: '' })).kind;
  const paths = ['tools/server.js', 'tools/a.js', 'lib/b.js', 'lib/c.js'];
  expect(await Promise.all(paths.map(kindOf))).toEqual(['deny', 'deny', 'deny', 'allow']);
});
