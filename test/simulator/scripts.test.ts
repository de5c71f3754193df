import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import Anthropic from '@anthropic-ai/sdk';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { errors, reply } from './index.js';
import { failure, params, saying, setUp } from './support.js';

describe('scripts', () => {
  it('returns errors and stop reasons as the API shapes them', async () => {
    const replies = [
      errors.spendCap(),
      errors.overloaded({ retryAfter: 3 }),
      reply.refusal('bio'),
      reply.empty(),
    ];
    const { ask } = await setUp({ script: (call) => replies[call.attempt - 1] });
    const capped = await failure(ask());
    expect([capped.status, capped.errorCode, capped.headers.get('retry-after')]).toEqual([
      429,
      'enforced_spend_limit_reached',
      null,
    ]);
    const overloaded = await failure(ask());
    expect([overloaded.type, overloaded.headers.get('retry-after')]).toEqual(['overloaded_error', '3']);
    expect(await ask()).toMatchObject({ stop_reason: 'refusal', stop_details: { category: 'bio' } });
    expect(await ask()).toMatchObject({ stop_reason: 'end_turn', content: [] });
  });

  it('breaks connections, bodies and streams', async () => {
    const replies = [
      reply.drop(),
      reply.garbage(),
      reply.streamDrop(),
      reply.streamError(),
      reply.streamDrop(),
    ];
    const { model, client, ask } = await setUp({ script: (call) => replies[call.sequence - 1] });
    const stream = () => failure(client.messages.stream(params()).finalMessage());
    expect(await failure(ask())).toBeInstanceOf(Anthropic.APIConnectionError);
    await failure(ask());
    await failure(ask());
    expect(await stream()).toMatchObject({ status: undefined, type: 'overloaded_error' });
    expect(await stream()).toBeInstanceOf(Anthropic.APIConnectionError);
    expect(model.calls.map((call) => call.outcome)).toEqual([
      'dropped',
      'garbage',
      'dropped',
      'error',
      'dropped',
    ]);
  });

  it('counts held and stalled calls in flight until the client leaves', async () => {
    const { model, ask } = await setUp({
      script: (call) => (call.text === 'stall' ? reply.stall() : new Promise(() => {})),
    });
    const leave = new AbortController();
    const held = failure(ask(params(), { signal: leave.signal }));
    await model.waitForCalls(1);
    expect((await ask(saying('stall'), { signal: leave.signal }).asResponse()).status).toBe(200);
    expect(model.inFlight).toBe(2);
    leave.abort();
    await held;
    await vi.waitFor(() => expect(model.inFlight).toBe(0), 10_000);
    expect([model.peakInFlight, ...model.calls.map((call) => call.outcome)]).toEqual([
      2,
      'abandoned',
      'stalled',
    ]);
  });

  it('bills a call that the client abandons, and can forget bodies', async () => {
    const leave = new AbortController();
    const script = async () => {
      leave.abort();
      await vi.waitFor(() => expect(model.inFlight).toBe(0), 10_000);
    };
    const { model, ask } = await setUp({ script, latency: 5, keepBodies: false });
    await failure(ask(params(), { signal: leave.signal }));
    await vi.waitFor(() => expect(model.calls[0].usage?.input_tokens).toBe(2), 10_000);
    expect(model.calls[0]).toMatchObject({ outcome: 'abandoned', body: '', text: '' });
  });

  it('lets a fault replace any other route', async () => {
    const { model, client } = await setUp({
      intercept: ({ method }) => (method === 'POST' ? errors.noCredit() : undefined),
    });
    const refused = await failure(
      client.messages.batches.create({ requests: [{ custom_id: 'a', params: params() }] }),
    );
    expect([refused.status, model.batches]).toEqual([400, []]);
  });

  it('throws from close what a script threw', async () => {
    const { model, ask } = await setUp({ script: () => expect.unreachable('in the script') });
    expect((await failure(ask())).status).toBe(500);
    await expect(model.close()).rejects.toThrow('in the script');
  });
});

it('runs as its own process until stdin closes', async () => {
  const options = JSON.stringify({ latency: { median: 2, max: 20 }, limits: { tier: 'start' } });
  const child = spawn(process.execPath, ['--import', 'tsx', 'test/simulator/main.ts', options], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => void child.kill());
  const [url] = await once(createInterface(child.stdout), 'line');
  const client = new Anthropic({ baseURL: url, apiKey: 'dummy-key', maxRetries: 0 });
  const stats = async () => (await fetch(`${url}/_stats`)).json();
  for (const text of ['a', 'a', 'b']) await client.messages.create(saying(text));
  expect(await stats()).toMatchObject({ byStatus: { 200: 3 }, distinctBodies: 2, tokens: { input: 3 } });
  await fetch(`${url}/_reset`, { method: 'POST' });
  expect(await stats()).toMatchObject({ calls: 0, firstCallAt: null });
  child.stdin.end();
  expect(await once(child, 'exit')).toEqual([0, null]);
});
