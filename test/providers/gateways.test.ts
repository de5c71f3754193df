import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { proxyDispatcher } from '../../core/environment/proxy.js';
import { errors, startSimulator } from '../simulator/index.js';
import { KEY, messages, test, type User } from '../support/product.js';
import { startProxy } from '../support/proxy.js';
import { until } from '../support/wait.js';

const RUN = 'run in.jsonl --out out --json';
const TOKEN = 'gateway-token-0123456789';
const TEAM = 'team-secret-0123456789';

async function proxyFor(options = {}) {
  const proxy = await startProxy(options);
  onTestFinished(() => proxy.close());
  return proxy;
}

/** Every row of the ledger, and every log. */
async function everythingStored(user: User) {
  const tables = await user.sql(`select tablename from pg_tables where schemaname = 'stint'`);
  const rows = await Promise.all(tables.map(({ tablename }) => user.sql(`select * from stint.${tablename}`)));
  const logs = readdirSync(join(user.home, 'logs')).map((name) => join(user.home, 'logs', name));
  return JSON.stringify(rows) + logs.map((path) => readFileSync(path, 'utf8')).join('');
}

test("a gateway's token and headers reach it, and no other endpoint, and are never stored", async ({
  user,
  model,
}) => {
  model.configure({ gateway: { token: TOKEN, headers: { 'x-team': TEAM, 'x-app': 'a: b' } } });
  user.write('in.jsonl', messages(3));
  const gateway = {
    ANTHROPIC_API_KEY: undefined,
    ANTHROPIC_AUTH_TOKEN: TOKEN,
    ANTHROPIC_CUSTOM_HEADERS: `X-Team: ${TEAM}\r\n\r\nx-app:a: b\n`,
  };
  expect((await user.stint(RUN, gateway)).json).toMatchObject({ state: 'complete', ok: 3 });

  const other = await startSimulator();
  onTestFinished(() => other.close());
  const moved = await user.stint(`run in.jsonl --out other --endpoint ${other.url} --json`, gateway);
  expect(moved.json).toMatchObject({ state: 'complete', ok: 3 });
  for (const text of [JSON.stringify(other.calls.map((call) => call.headers)), await everythingStored(user)])
    expect(text).not.toMatch(/gateway-token|team-secret/);
});

test('a key and a token are both sent to a gateway', async ({ user, model }) => {
  model.configure({ gateway: { token: TOKEN } });
  user.write('in.jsonl', messages(1));
  expect((await user.stint(RUN, { ANTHROPIC_AUTH_TOKEN: TOKEN })).code).toBe(0);
  expect(model.calls[0].headers).toMatchObject({ authorization: `Bearer ${TOKEN}`, 'x-api-key': KEY });
});

test('a key with no workspace pauses the job, which goes on with the id, in batch mode too', async ({
  user,
  model,
}) => {
  model.configure({ gateway: { workspace: 'wrkspc_1' } });
  user.write('in.jsonl', messages(12));
  const paused = await user.stint(`${RUN} --mode batch`);
  expect(paused.json).toMatchObject({ state: 'paused', failed: 0, reason: { code: 'no-workspace' } });
  const resumed = await user.stint('resume out --json', { ANTHROPIC_WORKSPACE_ID: 'wrkspc_1' });
  expect(resumed.json).toMatchObject({ state: 'complete', ok: 12 });
  expect(model.batches).toHaveLength(1);
});

test("a gateway's own error is shown as text, without the secret that it quotes", async ({ user, model }) => {
  const page = `<html><style>b{}</style><h1>Denied</h1><p>Ask IT about\n${TEAM}.</p></html>`;
  model.configure({ gateway: { error: errors.page(401, page) } });
  user.write('in.jsonl', messages(1));
  const { json } = await user.stint(RUN, { ANTHROPIC_CUSTOM_HEADERS: `x-team: ${TEAM}` });
  expect(json.reason.message).toContain('401: Denied Ask IT about [key].');
});

test('a base URL with a /v1 too many says so', async ({ user, model }) => {
  user.write('in.jsonl', messages(1));
  const { json } = await user.stint(RUN, { ANTHROPIC_BASE_URL: `${model.url}/v1/` });
  expect(json.reason).toMatchObject({ code: 'wrong-path', message: expect.stringContaining('/v1 too many') });
  expect(json.reason.remedy).toContain(`--endpoint ${model.url}.`);
  expect((await user.stint(`${RUN} --endpoint ${model.url}`)).json).toMatchObject({ state: 'complete' });
});

test('malformed headers and proxies are refused by name, without showing them', async ({ user }) => {
  user.write('in.jsonl', messages(1));
  for (const [name, value] of [
    ['ANTHROPIC_CUSTOM_HEADERS', `x-team ${TEAM}`],
    ['HTTPS_PROXY', `socks5://me:${TEAM}@127.0.0.1:9`],
  ]) {
    const { code, said } = await user.stint(RUN, { [name]: value });
    expect([code, said.includes(name), said.includes(TEAM)]).toEqual([2, true, false]);
  }
});

test("calls go through the caller's proxy, even to a worker that was started without it", async ({
  user,
  model,
}) => {
  await user.stint('up');
  const proxy = await proxyFor({ credentials: 'me:proxy-password' });
  const env = {
    ANTHROPIC_BASE_URL: model.url.replace('127.0.0.1', 'model.test'),
    HTTP_PROXY: proxy.url,
  };
  user.write('in.jsonl', messages(12));
  for (const flags of ['--out a', '--out b --fresh --max-tokens 9000', '--out c --fresh --mode batch'])
    expect((await user.stint(`run in.jsonl ${flags} --json`, env)).json).toMatchObject({ ok: 12 });
  expect(JSON.stringify(model.calls.map((call) => call.headers))).not.toContain('proxy-authorization');
  expect(await everythingStored(user)).not.toContain('proxy-password');

  const before = proxy.passages.length;
  const direct = { HTTP_PROXY: env.HTTP_PROXY, NO_PROXY: 'example.test, 127.0.0.1' };
  expect((await user.stint(RUN, direct)).json).toMatchObject({ ok: 12 });
  expect(proxy.passages).toHaveLength(before);
});

test('a proxy that refuses pauses the job at no cost', async ({ user, model }) => {
  const proxy = await proxyFor({ credentials: 'me:proxy-password' });
  user.write('in.jsonl', messages(2));
  for (const scheme of ['http', 'https']) {
    const base = model.url.replace('http://127.0.0.1', `${scheme}://model.test`);
    const env = { ANTHROPIC_BASE_URL: base, [`${scheme}_proxy`]: proxy.url.replace(/.*@/, '') };
    const { json } = await user.stint(`run in.jsonl --out ${scheme} --json`, env);
    expect(json).toMatchObject({ state: 'paused', reason: { code: 'proxy' }, spend: { dollars: 0 } });
  }
});

test('a proxy on another machine is not sent what is meant for this one', async ({ model }) => {
  const dispatcher = await proxyDispatcher({ HTTP_PROXY: 'http://proxy.test:9' });
  const response = await fetch(`${model.url}/_stats`, { dispatcher });
  expect(await response.json()).toMatchObject({ calls: 0 });
});

test('a webhook goes through the proxy that the stack was started with', async ({ user }) => {
  const received = [];
  const hook = createServer((request, response) => response.end(String(received.push(request.url))));
  await once(hook.listen(0, '127.0.0.1'), 'listening');
  const proxy = await proxyFor();
  await user.stint('down');
  user.write('in.jsonl', messages(1));
  const url = `http://hooks.test:${hook.address().port}/done`;
  await user.stint(`${RUN} --notify ${url}`, { HTTP_PROXY: proxy.url, NO_PROXY: '127.0.0.1' });
  await until(() => received.length > 0);
  await user.stint('down');
  hook.close();
  expect(proxy.passages.map(({ target }) => target)).toEqual([url]);
});
