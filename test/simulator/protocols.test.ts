import { Socket } from 'node:net';
import { Client, fetch, ProxyAgent } from 'undici';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { PROVIDERS } from '../support/providers.js';
import { startProxy } from '../support/proxy.js';
import { connect } from './clients.js';
import { errors, reply } from './index.js';
import { failure, textOf } from './support.js';

describe.each(PROVIDERS)('%s', (provider) => {
  const said = (answer) => (provider === 'openai' ? answer.choices[0].message.content : textOf(answer));

  it('runs the same script, plain and streamed, and connects only to the simulator', async () => {
    const connections = vi.spyOn(Socket.prototype, 'connect');
    onTestFinished(() => connections.mockRestore());
    const script = (call) => reply.text(`${call.text} there`);
    const { model, ask, stream } = await connect(provider, { script, keys: ['dummy-key'] });
    expect([said(await ask()), said(await stream())]).toEqual(['hello there', 'hello there']);
    expect(model.calls[0]).toMatchObject({
      protocol: provider,
      key: 'dummy-key',
      headers: { 'content-type': 'application/json' },
    });
    const hosts = connections.mock.calls
      .flat(2)
      .filter((each) => each?.port)
      .map(({ host, port }) => `http://${host}:${port}`);
    expect(new Set(hosts)).toEqual(new Set([model.url]));
  });

  it('words each fault in its own way, and logs the status that was sent', async () => {
    const { model, ask, stream } = await connect(provider);
    const statuses = [];
    for (const name of ['authentication', 'noCredit', 'rateLimit', 'overloaded']) {
      model.configure({ script: () => errors[name]() });
      statuses.push((await failure(ask())).status);
    }
    const expected = {
      anthropic: [401, 400, 429, 529],
      openai: [401, 429, 429, 503],
      bedrock: [403, 403, 429, 529],
      vertex: [401, 403, 429, 529],
    };
    expect(statuses).toEqual(expected[provider]);
    expect(model.calls.map((call) => call.status)).toEqual(statuses);
    model.configure({ script: () => reply.streamError() });
    expect((await failure(stream())).message).toMatch(/overloaded/i);
    expect((await failure(ask({ model: 'unheard-of' }))).status).toBe(404);
  });

  it('stands behind a gateway', async () => {
    const { model, ask } = await connect(provider, { gateway: { headers: { 'X-Team': 'blue' } } });
    expect((await failure(ask())).message).toMatch(/^403 .*<html>/);
    await ask({}, { headers: { 'x-team': 'blue' } });
    model.configure({ gateway: { error: errors.page(502, 'no healthy upstream') } });
    expect((await failure(ask())).message).toMatch(/^502 no healthy upstream/);
  });
});

describe('gateway', () => {
  it('wants its token and the workspace', async () => {
    const { ask } = await connect('anthropic', { gateway: { token: 'pass', workspace: 'wrkspc_1' } });
    const within = (id) =>
      ask({}, { headers: { authorization: 'Bearer pass', 'anthropic-workspace-id': id } });
    expect((await failure(ask())).status).toBe(401);
    for (const [id, status] of [
      [null, 400],
      ['one', 400],
      ['wrkspc_2', 404],
    ])
      expect((await failure(within(id))).status).toBe(status);
    expect((await within('wrkspc_1')).type).toBe('message');
  });

  it.each([
    ['anthropic', '/v1'],
    ['openai', ''],
    ['openai', '/v1/v1'],
    ['bedrock', ''],
    ['vertex', ''],
  ])('gives %s a 404 under the base "%s"', async (provider, base) => {
    const { model, client, ask } = await connect(provider);
    client.baseURL = model.url + base;
    expect((await failure(ask())).status).toBe(404);
    expect(model.calls).toEqual([]);
  });
});

describe('the clouds', () => {
  it('verifies a SigV4 signature over the path, the query and the body', async () => {
    const { model, client, ask } = await connect('bedrock', { limits: { requestsPerMinute: 100 } });
    const { response } = await ask({}, { query: { b: "it's", a: '1 2' } }).withResponse();
    expect([...response.headers.keys()].join()).not.toContain('ratelimit');
    const [{ path, headers, body }] = model.calls;
    const resend = (text) => fetch(model.url + path, { method: 'POST', headers, body: text });
    expect((await resend(body)).status).toBe(200);
    expect((await resend(body.replace('hello', 'howdy'))).headers.get('x-amzn-errortype')).toBe(
      'InvalidSignatureException',
    );
    expect((await failure(ask({ model: 'claude-haiku-5-5' }))).status).toBe(404);
    expect((await failure(client.messages.batches.list())).status).toBe(404);
  });

  it('takes a bearer token for Bedrock until it expires', async () => {
    const { model, ask } = await connect('bedrock', {}, { aws: 'bearer' });
    await ask();
    expect(model.calls[0].headers.authorization).toBe('Bearer dummy-key');
    model.configure({ expiredKeys: ['dummy-key'] });
    expect(await failure(ask())).toMatchObject({
      status: 403,
      error: { message: expect.stringContaining('expired') },
    });
  });

  it("renews AWS's temporary keys after a refusal", async () => {
    const { model, ask } = await connect('bedrock', {}, { aws: 'temporary' });
    await ask();
    model.expireTokens();
    await failure(ask());
    await ask();
    expect(model.calls.map((call) => call.status)).toEqual([200, 403, 200]);
    expect(model.tokens).toHaveLength(2);
  });

  it("renews Google's token near its end, but not after a refusal", async () => {
    const { model, ask } = await connect('vertex', { tokenSeconds: 60 });
    await ask({ model: 'claude-haiku-4-5@20251001' });
    expect(model.calls[0].path).toMatch(/^\/v1\/projects\/dummy-project\/.*@20251001:rawPredict$/);
    model.expireTokens();
    model.configure({ tokenSeconds: 3600 });
    await ask();
    model.expireTokens();
    for (const _ of [1, 2]) expect((await failure(ask())).error.error.status).toBe('UNAUTHENTICATED');
    expect(model.tokens).toHaveLength(2);
  });

  it('gives no Google token for a revoked key', async () => {
    const { ask } = await connect('vertex', { expiredKeys: ['dummy-key'] });
    expect((await failure(ask())).cause.message).toContain('invalid_grant');
  });
});

describe('proxy', () => {
  it('tunnels and forwards to loopback, and wants its credentials', async () => {
    const proxy = await startProxy({ credentials: 'me:secret' });
    onTestFinished(() => proxy.close());
    const dispatcher = new ProxyAgent(proxy.url);
    const { model, client, ask } = await connect('openai', {}, { fetch, fetchOptions: { dispatcher } });
    const host = `api.test:${new URL(model.url).port}`;
    client.baseURL = `http://${host}/v1`;
    await ask();
    const plain = new Client(new URL(proxy.url).origin);
    const get = async (path, headers = { 'proxy-authorization': `Basic ${btoa('me:secret')}` }) =>
      (await plain.request({ method: 'GET', path, headers })).statusCode;
    expect(await get(`${model.url}/_stats`)).toBe(200);
    expect(await get(`${model.url}/_stats`, {})).toBe(407);
    expect(await get('/no-host')).toBe(403);
    expect(proxy.passages.slice(0, 2)).toMatchObject([
      { method: 'CONNECT', target: host },
      { method: 'GET', target: `${model.url}/_stats` },
    ]);
  });
});
