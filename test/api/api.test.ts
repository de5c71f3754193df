import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { gzipSync } from 'node:zlib';
import { pino } from 'pino';
import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { createApp } from '../../api/app.js';
import { Session } from '../../client/session.js';
import { settingsOf } from '../../workers/stack/connect.js';
import { closingOf, script } from '../agent/script.js';
import { postServer } from '../agent/support.js';
import { errors, reply } from '../simulator/index.js';
import { messages, numberOf, test, type User } from '../support/product.js';
import { gate, until } from '../support/wait.js';
import { eventsIn, form, serve, TOKEN } from './support.js';

const jsonl = (rows: unknown[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
const jobsOf = (user: User) => user.sql('select id from stint.jobs where starts_with(out, $1)', [user.dir]);

test('a batch is uploaded, followed, controlled, read and repaired', async ({ user, model }) => {
  const held = gate();
  let isStubborn = true;
  model.configure({
    async script(call) {
      if (numberOf(call) === 20) await held.opened;
      return numberOf(call) === 7 && isStubborn ? reply.text('Dear [Your Name]') : undefined;
    },
  });
  const api = await serve(user);
  const files = {
    'früh [1].jsonl.gz': gzipSync(jsonl(messages(30))),
    'more.csv': 'id,text\nc1,A quokka arrived.\n',
  };
  const made = await api.call('POST /v1/jobs', form(files, { rules: ['Be brief.'], limits: { budget: 2 } }));
  const { id } = made.json.job;
  const job = `/v1/jobs/${id}`;
  expect(made).toMatchObject({
    status: 201,
    json: { job: { total: 31, budget: 2, out: user.path(`out/${id}`) } },
  });
  expect([made.headers.get('location'), api.uploads()]).toEqual([job, []]);

  const events = await api.send(`GET ${job}/events`, undefined, { 'last-event-id': '0' });
  await until(async () => (await api.call(`GET ${job}`)).json.done === 30);
  expect((await api.call(`GET ${job}/results?from=15`)).json).toMatchObject({
    results: { length: 5 },
    next: 20,
  });
  const sofar = await (await api.send(`GET ${job}/results.jsonl?follow=false`)).text();
  expect(sofar.trim().split('\n')).toHaveLength(20);
  const changed = await api.call(`PATCH ${job}/limits`, { budget: null, concurrency: 3 });
  expect(changed.json).toEqual({ concurrency: 3 });
  expect((await api.call(`POST ${job}/pause`)).json.state).toBe('paused');
  held.open();
  const heard = eventsIn(await events.text());
  expect(new Set(heard.map(({ name }) => name))).toEqual(new Set(['checkpoint', 'status', 'end']));
  expect(heard.at(-1)).toMatchObject({ name: 'end', data: { state: 'paused', settled: true } });

  await api.call(`POST ${job}/resume`, { limits: { budget: 3 } });
  expect(await api.rest(id)).toMatchObject({ state: 'complete', failed: 1, budget: 3 });
  isStubborn = false;
  await api.call(`POST ${job}/retry`);
  const streamed = await (await api.send(`GET ${job}/results.jsonl`)).text();
  expect(await api.rest(id)).toMatchObject({ state: 'complete', ok: 31 });
  expect(streamed).toBe(user.read(`out/${id}/results.jsonl`));
  const page = await api.call(`GET ${job}/results?from=29&limit=5`);
  expect(page.json).toMatchObject({
    next: null,
    results: [{ source: expect.stringMatching(/^früh \[1\]\.jsonl/) }, { id: 'c1' }],
  });

  const { hits } = (await api.call(`GET /v1/search?query=quokka+unheardof&job=${id}`)).json;
  expect(hits).toMatchObject([{ id: 'c1', matched: 'some' }]);
  const misspelt = await api.call(`GET /v1/search?query=quokka+qoukka&all=true&job=${id}`);
  expect(misspelt.json).toEqual({ hits: [], spellings: [expect.stringMatching(/^quokka/i)], unembedded: 0 });
  const shown = await api.call(`GET /v1/jobs/${id}/show/${hits[0].index}?around=0`);
  expect(shown.json.records).toMatchObject([{ id: 'c1', text: expect.stringMatching(/quokka/i) }]);
  expect((await api.call(`GET /v1/jobs/${id}/show/999`)).json.error.code).toBe('no-such-record');
  const window = await api.call(`GET ${job}/windows/3`);
  expect(JSON.stringify(window.json.request)).toBe(model.calls.find((call) => numberOf(call) === 3)?.body);
  expect((await api.call(`GET ${job}/windows/31`)).status).toBe(404);

  user.write(`out/${id}/results.jsonl`, streamed.replace('"m4"', '"m9"'));
  expect((await api.call(`POST ${job}/verify`)).json).toMatchObject({
    ok: false,
    discrepancies: [{ record: 4 }],
  });
  expect((await api.call('GET /v1/jobs?state=halted')).json.jobs).toMatchObject([{ id }]);
  await api.call(`POST ${job}/repair`);
  expect((await api.rest(id)).state).toBe('complete');
  expect(user.read(`out/${id}/results.jsonl`)).toBe(streamed);

  // The document describes every field, and the log holds nothing that a caller sent.
  const fields = Object.keys(api.document.components.schemas.Job.properties);
  expect(fields).toEqual(expect.arrayContaining(Object.keys(made.json.job)));
  expect(api.output.stderr).toContain('"route":"/v1/search"');
  expect(api.output.stdout + api.output.stderr).not.toMatch(new RegExp(`quokka|Parcel|${TOKEN}`));
});

test('verifying while Temporal is down is a 503', async ({ user }) => {
  user.write('in.jsonl', messages(1));
  const { id } = (await user.stint('run in.jsonl --out out --json')).json;
  const down = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(down, 'listening');
  // With no interceptors the SDK gives up at once, and not after its retries.
  const temporal = { address: `127.0.0.1:${down.address().port}`, interceptors: [] };
  const settings = { ...(await settingsOf(await user.stack())), temporal };
  const session = await Session.open(settings, user.env);
  onTestFinished(() => session.close().finally(() => down.close()));

  const log = pino({ enabled: false });
  const app = createApp({
    session,
    token: TOKEN,
    log,
    agents: new Map(),
    stopping: new AbortController().signal,
  });
  const headers = { authorization: `Bearer ${TOKEN}` };
  const response = await app.request(`/v1/jobs/${id}/verify`, { method: 'POST', headers });
  expect([response.status, (await response.json()).error.code]).toEqual([503, 'temporal-unreachable']);
});

test('what is refused has one form, and starts nothing', async ({ user, model }) => {
  user.write('root/in/a.jsonl', messages(2));
  user.write('private/b.jsonl', [{ text: 'Not for callers.' }]);
  symlinkSync(user.path('private'), user.path('root/in/way'));
  symlinkSync(user.path('private/b.jsonl'), user.path('root/in/b.jsonl'));
  const api = await serve(user, '--root root --max-upload 1');
  const records = ['Some text.'];
  const deep = `{"records":${'['.repeat(5000)}${']'.repeat(5000)}}`;
  const outside = [
    '../private',
    user.path('private'),
    'in/way',
    'in/b.jsonl',
    'in/way/*',
    'in/way/none',
    '{..,in}/private/*',
  ];
  const submissions: [body: object | string, status: number, code: string][] = [
    ...outside.map((path): [object, number, string] => [{ paths: [path] }, 403, 'outside-root']),
    [{ paths: ['*/way/*'] }, 422, 'input-not-found'],
    [{ paths: ['a\0b'] }, 422, 'input-not-found'],
    [{ paths: ['-'] }, 422, 'input-not-found'],
    [{ records, endpoint: model.url }, 400, 'bad-request'],
    [{ records, limits: { endpoint: model.url } }, 400, 'bad-request'],
    [{ records, notify: { run: 'true' } }, 400, 'bad-request'],
    [{ records, checks: [{ run: 'true' }] }, 400, 'bad-request'],
    [{ records, checks: [{ use: 'mine' }] }, 400, 'bad-request'],
    [{ records, hooks: ['mine'] }, 400, 'bad-request'],
    [{ records, out: 'elsewhere' }, 400, 'bad-request'],
    [{ kind: 'agent', brief: 'Do it.' }, 400, 'bad-request'],
    [{ agent: '../root' }, 422, 'unknown-agent'],
    [{ records, prompt: '{% include "private/b.jsonl" %}' }, 422, 'bad-prompt'],
    [{ records, prompt: '{% for n in (1..999999999) %}{% endfor %}' }, 422, 'bad-prompt'],
    [{ records, schema: { $ref: `${model.url}/schema.json` } }, 422, 'bad-schema'],
    [{ records, schema: { $async: true, type: 'object' } }, 422, 'bad-schema'],
    ['{"records":', 400, 'bad-request'],
    [deep, 400, 'bad-request'],
    [{ records: ['x'.repeat(17 << 20)] }, 413, 'too-large'],
    [form({}, {}), 400, 'bad-request'],
    [form({ 'a.txt': 'Text.' }, { notify: { url: model.url } }), 400, 'bad-request'],
    [form({ 'a.jsonl': `${jsonl(messages(3))}{"id": "cut\n` }), 422, 'input-malformed'],
    [form({ 'a.txt': 'x'.repeat(2 << 20) }), 413, 'too-large'],
  ];
  for (const [body, status, code] of submissions) {
    const { json, ...refused } = await api.call('POST /v1/jobs', body);
    expect([refused.status, json.error?.code], JSON.stringify(body).slice(0, 80)).toEqual([status, code]);
    expect(json.error.message).not.toMatch(/\.uploads|Not for callers/);
  }
  const others = [
    [401, api.call('GET /v1/jobs', undefined, { authorization: '' })],
    [401, api.call('GET /v1/nothing', undefined, { authorization: `Bearer ${TOKEN}x` })],
    [404, api.call('GET /v1/nothing')],
    [404, api.call('GET /v1/jobs/out')],
    [404, api.call('POST /v1/jobs/%00/pause')],
    [405, api.call('PUT /v1/jobs/abc/pause')],
    [400, api.call('GET /v1/jobs?limit=0')],
    [415, api.call('POST /v1/jobs', 'text', { 'content-type': 'text/plain' })],
  ] as const;
  for (const [status, called] of others) expect((await called).status).toBe(status);

  // Uploads that are abandoned, that end without their last boundary, and that outgrow the limit unannounced.
  const abandoned = api.beginUpload(100_000);
  abandoned.write(jsonl(messages(50)));
  await until(() => api.uploads().some((path) => path.includes('a.jsonl')));
  abandoned.socket.destroy();
  const [unclosed, endless] = [api.beginUpload(), api.beginUpload()];
  unclosed.write(jsonl(messages(50)));
  unclosed.write('');
  endless.write(jsonl(messages(30_000)));
  await until(() => /^HTTP\/1.1 400.*cut short/s.test(unclosed.heard.text));
  await until(() => /^HTTP\/1.1 413.*too-large/s.test(endless.heard.text));
  await until(() => api.uploads().length === 0);
  expect([await jobsOf(user), model.calls]).toEqual([[], []]);

  for (const paths of [['in'], ['**/*.jsonl']]) {
    const { json } = await api.call('POST /v1/jobs', { paths, model: 'extractive' });
    expect(json.job.total).toBe(2);
    if (paths[0] === 'in') expect(json.warnings).toContain('way was not read: a link that leaves the root.');
  }
  const first = (await api.call('GET /v1/jobs?limit=1')).json;
  const second = (await api.call(`GET /v1/jobs?limit=1&from=${first.next}`)).json;
  const listed = [...first.jobs, ...second.jobs].map(({ id }) => ({ id }));
  expect(listed).toEqual(expect.arrayContaining(await jobsOf(user)));
});

test('a key starts one job, at once and across servers; SIGTERM ends streams and spares the job', async ({
  user,
  model,
}) => {
  const held = gate();
  model.configure({ script: () => held.opened });
  const one = await serve(user);
  // With neither a token nor a key: one is generated, and the worker holds the other.
  const two = await serve(user, '', { ANTHROPIC_API_KEY: undefined });
  expect(two.token).toMatch(/^[\w-]{43}$/);
  const key = { 'idempotency-key': 'order-17' };
  const upload = (count: number) => form({ 'a.jsonl': jsonl(messages(count)) });
  const repeats = await Promise.all(
    Array.from({ length: 24 }, (_, n) => (n % 2 ? one : two).call('POST /v1/jobs', upload(5), key)),
  );
  expect(repeats.map(({ status }) => status).sort()).toEqual([...Array(23).fill(200), 201]);
  const id = repeats[0]?.json.job.id;
  expect(new Set(repeats.map(({ json }) => json.job.id))).toEqual(new Set([id]));
  expect(await jobsOf(user)).toEqual([{ id }]);

  const taken = await user.stint(`serve --json --port ${new URL(one.url).port}`);
  expect(taken).toMatchObject({ code: 2, json: { error: { code: 'port-taken' } } });

  // A stream is logged when its work has stopped.
  const leaving = new AbortController();
  await one.send(`GET /v1/jobs/${id}/events`, undefined, {}, leaving.signal);
  leaving.abort();
  await until(() => one.output.stderr.includes('"route":"/v1/jobs/:id/events"'));

  const [events, results] = [
    await one.send(`GET /v1/jobs/${id}/events`),
    await one.send(`GET /v1/jobs/${id}/results.jsonl`),
  ];
  one.child.kill('SIGTERM');
  await expect(results.text()).rejects.toThrow();
  expect(eventsIn(await events.text()).at(-1)).toMatchObject({
    name: 'error',
    data: { error: { code: 'unavailable' } },
  });
  expect((await one.done).code).toBe(0);

  expect(await two.call('POST /v1/jobs', upload(5), key)).toMatchObject({
    status: 200,
    json: { job: { id } },
  });
  expect(await two.call('POST /v1/jobs', upload(6), key)).toMatchObject({
    status: 409,
    json: { error: { code: 'key-reused' } },
  });
  // A request that was refused does not use its key up.
  const other = { 'idempotency-key': 'order-18' };
  expect((await two.call('POST /v1/jobs', { records: ['A.'], prompt: '{{ nope }}' }, other)).status).toBe(
    422,
  );
  const keyless = await two.call('POST /v1/jobs', { records: messages(2, 100) }, other);
  held.open();
  expect(await two.rest(id)).toMatchObject({ state: 'complete', ok: 5 });
  expect(await two.rest(keyless.json.job.id)).toMatchObject({ state: 'complete', ok: 2 });
});

test('a registered agent runs, and its held calls and its questions are settled', async ({ user, model }) => {
  const rules = [
    { text: 'Ask before mailing outside.', approve: { tool: 'post__send', outside: 'example.com' } },
  ];
  user.write(
    'agents/mail/job.yaml',
    stringify({ kind: 'agent', brief: 'Write.', checks: 'none', rules, mcp: postServer(user) }),
  );
  user.write('agents/mail/workspace/README.md', 'A project.\n');
  const agent = script(model, [
    [['post__send', { to: 'x@other.example' }]],
    [['post__send', { to: 'y@other.example' }]],
    [['ask', { question: 'Is that all?' }]],
  ]);
  const api = await serve(user, '--agents agents');
  const { id } = (await api.call('POST /v1/jobs', { agent: 'mail' })).json.job;
  const job = `/v1/jobs/${id}`;
  const { held } = (await api.rest(id)).agent;
  expect((await api.call(`GET ${job}`)).json.agent.held).toMatchObject({ input: { to: 'x@other.example' } });
  expect((await api.call('POST /v1/jobs', { agent: 'mail' })).json.error.code).toBe('workspace-taken');
  expect((await api.call(`GET ${job}/results.jsonl`)).status).toBe(409);
  expect((await api.call(`POST ${job}/approve`)).status).toBe(400);

  await api.call(`POST ${job}/approve`, { call: held.id });
  const next = (await api.rest(id)).agent.held;
  expect((await api.call(`POST ${job}/approve`, { call: held.id })).status).toBe(409);
  await api.call(`POST ${job}/deny`, { call: next.id, reason: 'One is enough.' });
  const [{ id: question }] = (await api.rest(id)).agent.questions;
  expect((await api.call(`POST ${job}/tell`, { text: 'Mail everyone.' })).status).toBe(400);
  expect((await api.call(`POST ${job}/tell`, { question, text: 'That is all.' })).status).toBe(200);
  expect((await api.call(`POST ${job}/tell`, { question, text: 'Or not.' })).status).toBe(409);
  expect((await api.rest(id)).state).toBe('complete');
  expect(closingOf(agent.call(3))).toContain('You asked: Is that all? The answer: That is all.');
  expect([user.read('sent.txt'), agent.after(1)]).toEqual([
    'x@other.example\n',
    expect.stringContaining('One is enough.'),
  ]);
  expect((await api.call(`GET ${job}/windows/1`)).json.unit).toBe('turn');

  // Resuming is no way to put two agents in the workspace.
  model.configure({ script: () => errors.overloaded() });
  const older = (await api.call('POST /v1/jobs', { agent: 'mail' })).json.job.id;
  await api.call(`POST /v1/jobs/${older}/cancel`);
  const newer = (await api.call('POST /v1/jobs', { agent: 'mail' })).json.job.id;
  await api.call(`POST /v1/jobs/${newer}/cancel`);
  expect((await api.call(`POST /v1/jobs/${older}/resume`)).json.error.code).toBe('workspace-taken');
});
