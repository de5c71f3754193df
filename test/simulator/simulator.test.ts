import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import Anthropic from '@anthropic-ai/sdk';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { defaultAnswer, errors, reply, type SimulatorOptions, startSimulator, tiers } from './index.js';

const user = (content) => ({ role: 'user', content });
const assistant = (content) => ({ role: 'assistant', content });
const params = (extra = {}) => ({
  model: 'claude-haiku-5-5',
  max_tokens: 1000,
  messages: [user('hello')],
  ...extra,
});
const saying = (text, extra = {}) => params({ messages: [user(text)], ...extra });
const textOf = (message) => message.content.find((block) => block.type === 'text')?.text;
const failure = (promise) =>
  promise.then(
    () => expect.unreachable('the request succeeded'),
    (error) => error,
  );
const object = (properties) => ({ type: 'object', properties, additionalProperties: false });
const format = (schema) => ({ output_config: { format: { type: 'json_schema', schema } } });
const cached = (text, ttl?) => ({ type: 'text', text, cache_control: { type: 'ephemeral', ttl } });
const tools = [{ name: 'look', input_schema: object({ at: { type: 'string' } }) }];
const toolUse = { type: 'tool_use', id: 't1', name: 'look', input: {} };
const toolResult = { type: 'tool_result', tool_use_id: 't1', content: 'seen' };

async function setUp(options?: SimulatorOptions) {
  const model = await startSimulator(options);
  onTestFinished(() => model.close());
  const client = new Anthropic({ baseURL: model.url, apiKey: 'dummy-key', maxRetries: 0, timeout: 10_000 });
  return {
    model,
    client,
    ask: (request = params(), settings = {}) => client.messages.create(request, settings),
  };
}

describe('answers', () => {
  it('thinks, then gives a repeatable 25-token line, and logs the call', async () => {
    const { model, ask } = await setUp();
    const message = await ask();
    expect(defaultAnswer('hello')).toHaveLength(100);
    expect(message.content).toMatchObject([
      { type: 'thinking', thinking: '' },
      { text: defaultAnswer('hello') },
    ]);
    expect(message.usage).toMatchObject({ input_tokens: 2, output_tokens: 128 + 25 });
    await ask();
    expect(textOf(await ask(saying('other')))).not.toBe(textOf(message));
    expect(model.calls.map((call) => call.attempt)).toEqual([1, 2, 1]);
    expect(model.calls[0]).toMatchObject({
      sequence: 1,
      key: 'dummy-key',
      text: 'hello',
      status: 200,
      usage: message.usage,
    });
  });

  it('spends max_tokens on thinking unless that is turned down', async () => {
    const { ask } = await setUp();
    const short = (extra) => ask(params({ max_tokens: 50, ...extra }));
    expect(await short({})).toMatchObject({ stop_reason: 'max_tokens', content: [{ type: 'thinking' }] });
    expect((await short({ output_config: { effort: 'low' } })).usage.output_tokens).toBe(41);
    expect((await short({ thinking: { type: 'disabled' } })).content).toMatchObject([{ type: 'text' }]);
    const stopped = await ask(params({ stop_sequences: [' of'] }));
    expect([stopped.stop_reason, textOf(stopped)]).toEqual(['stop_sequence', 'The writer']);
  });

  it('streams the same content that it sends whole', async () => {
    const script = () =>
      reply.blocks([
        { type: 'text', text: 'a🙂🙂🙂🙂' },
        { ...toolUse, input: { at: 'x' } },
      ]);
    const { client, ask } = await setUp({ script });
    const { content, usage } = await ask();
    expect(await client.messages.stream(params()).finalMessage()).toMatchObject({
      content,
      usage,
      stop_reason: 'tool_use',
    });
  });

  it('fits the output schema', async () => {
    const { ask } = await setUp();
    const shape = z.strictObject({
      label: z.enum(['a', 'b']),
      code: z.string().regex(/^[A-Z]{2}\d{3}$/),
      items: z.array(z.strictObject({ size: z.number(), note: z.string().nullable() })),
    });
    const request = params(format(z.toJSONSchema(shape)));
    const answer = textOf(await ask(request));
    expect(shape.safeParse(JSON.parse(answer)).error).toBeUndefined();
    expect(textOf(await ask(request))).toBe(answer);
  });

  it('counts tokens and describes models', async () => {
    const { client } = await setUp();
    const { max_tokens, ...prompt } = saying('x'.repeat(400));
    expect(await client.messages.countTokens(prompt)).toEqual({ input_tokens: 100 });
    expect(
      (await client.models.retrieve('claude-opus-5-6')).capabilities.thinking.types.disabled.supported,
    ).toBe(false);
    const deprecated = await client.models.list({ lifecycle: ['deprecated'] });
    expect(deprecated.data.map((each) => each.id)).toEqual(['claude-opus-4-5', 'claude-opus-4-5-20251101']);
  });

  it('acts as a local server when compatible', async () => {
    const { model, client } = await setUp({ compatible: true, limits: tiers.start });
    const body = JSON.stringify(params({ model: 'qwen', ...format({ oneOf: [] }) }));
    const response = await fetch(`${model.url}/v1/messages`, { method: 'POST', body });
    expect((await response.json()).content).toMatchObject([{ text: defaultAnswer('hello') }]);
    expect(response.headers.has('anthropic-ratelimit-requests-limit')).toBe(false);
    for (const missing of [() => client.models.list(), () => client.messages.batches.list()])
      expect((await failure(missing())).status).toBe(404);
  });
});

describe('strictness', () => {
  const note = { role: 'system', content: 'note' };
  it.each([
    ['colour: Extra inputs', { colour: 'red' }],
    ['messages.0.content.0.extra', { messages: [user([{ type: 'text', text: 'x', extra: 1 }])] }],
    ['temperature', { temperature: 0 }],
    ['prefill', { messages: [user('a'), assistant('b')] }],
    ['"enabled" is not', { thinking: { type: 'enabled', budget_tokens: 1024 } }],
    ['"disabled" is not', { model: 'claude-sonnet-5-6', thinking: { type: 'disabled' } }],
    ['tool_choice', { model: 'claude-opus-5-5', tools, tool_choice: { type: 'any' } }],
    ['effort', { model: 'claude-haiku-4-5', output_config: { effort: 'low' } }],
    ['128001 > 128000', { max_tokens: 128_001 }],
    ['non-whitespace', { messages: [user(' \n')] }],
    ['surrogate', { messages: [user('cut \ud83d')] }],
    [
      'without `tool_result`',
      { messages: [user('a'), assistant([toolUse]), user([{ type: 'text', text: 'x' }, toolResult])] },
    ],
    ['unexpected `tool_use_id`', { messages: [user([toolResult])] }],
    ['must follow a user turn', { messages: [note, user('a')] }],
    ['prompt is too long', { model: 'claude-haiku-4-5', messages: [user('x'.repeat(800_001))] }],
    ['maximum of 4', { system: [...'abcde'].map((text) => cached(text)) }],
    ['maxLength', format(object({ a: { type: 'string', maxLength: 3 } }))],
    ['additionalProperties', format({ type: 'object' })],
    ['recursive', format(object({ a: { $ref: '#' } }))],
    ['max_tokens: 0', { max_tokens: 0, ...format(object({})) }],
  ])('gives 400 naming %s', async (cause, extra) => {
    const { ask } = await setUp();
    expect(await failure(ask(params(extra)))).toMatchObject({
      status: 400,
      apiMessage: expect.stringContaining(cause),
    });
  });

  it('refuses a wrong key, a retired model and a missing version', async () => {
    const { model, ask } = await setUp({ keys: ['other'] });
    await failure(ask());
    model.configure({ keys: undefined });
    await failure(ask(params({ model: 'claude-sonnet-4-5' })));
    await failure(ask(params(), { headers: { 'anthropic-version': null } }));
    expect(model.calls.map((call) => call.status)).toEqual([401, 404, 400]);
  });

  it('gives 413 for a body over 128 MB', async () => {
    const { model } = await setUp();
    const headers = { 'x-api-key': 'dummy-key', 'anthropic-version': '2026-10-21' };
    const body = Buffer.alloc(128_000_001);
    const response = await fetch(`${model.url}/v1/messages`, { method: 'POST', headers, body });
    expect([response.status, (await response.json()).error.type]).toEqual([413, 'request_too_large']);
  });

  it('accepts a tool turn replayed whole, and fills in a forced tool', async () => {
    const { model, client, ask } = await setUp({
      script: (call) => (call.sequence === 1 ? reply.toolUse('look', { at: 'x' }) : undefined),
    });
    const { content } = await client.messages.stream(params({ tools })).finalMessage();
    const result = { ...toolResult, tool_use_id: content[1].id };
    const messages = [user('hello'), assistant(content), user([result]), note];
    expect(textOf(await ask(params({ tools, messages })))).toBe(defaultAnswer('seen'));
    const forced = await ask(params({ tools, tool_choice: { type: 'any' } }));
    expect(forced.content).toMatchObject([{ name: 'look', input: { at: defaultAnswer('hello') } }]);
    expect(model.calls.map((call) => call.stopReason)).toEqual(['tool_use', 'end_turn', 'tool_use']);
  });

  it('binds thinking to the history before it', async () => {
    const { ask } = await setUp();
    const messages = [user('one')];
    for (const next of ['two', 'three', 'four'])
      messages.push(assistant((await ask(params({ messages }))).content), user(next));
    const withoutThinking = (index) => messages.with(index, assistant(messages[index].content.slice(1)));
    for (const harmless of [withoutThinking(1), withoutThinking(5), messages.with(0, user([cached('one')]))])
      expect((await ask(params({ messages: harmless }))).stop_reason).toBe('end_turn');
    for (const edit of [
      { messages: messages.with(2, user('2')) },
      { messages: withoutThinking(3) },
      { messages, tools },
    ])
      expect((await failure(ask(params(edit)))).message).toContain('bound to a different conversation');
  });
});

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

describe('limits and cache', () => {
  it('refills buckets continuously and reports them', async () => {
    const { model, ask } = await setUp({ limits: { requestsPerMinute: 2, inputTokensPerMinute: 3000 } });
    const { response } = await ask(saying('x'.repeat(5200))).withResponse();
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'anthropic-ratelimit-requests-remaining': '1',
      'anthropic-ratelimit-input-tokens-limit': '3000',
      'anthropic-ratelimit-input-tokens-remaining': '2000',
    });
    await ask();
    const wait = Number((await failure(ask())).headers.get('retry-after'));
    await ask(params({ model: 'claude-sonnet-5-6' }));
    model.advanceClock(wait * 1000);
    await ask();
    model.advanceClock(600_000);
    await failure(ask(saying('x'.repeat(12_004))));
    expect(model.calls.map((call) => call.status)).toEqual([200, 200, 429, 200, 200, 429]);
  });

  it.each([
    [{ requestsPerMinute: 6, startEmpty: true }, [0, 3]],
    [{ requestsPerMinute: 6, burstSeconds: 20 }, [2, 2]],
    [{ outputTokensPerMinute: 200 }, [2, 0]],
    [{ ramp: { step: 2 } }, [2, 4]],
  ])('under %j admits %j of two bursts', async (limits, expected) => {
    const { model, ask } = await setUp({ limits });
    for (const admitted of expected) {
      const before = model.stats().byStatus[200] ?? 0;
      for (let sent = 0; sent < 5; sent++) await ask().catch(() => {});
      expect((model.stats().byStatus[200] ?? 0) - before).toBe(admitted);
      model.advanceClock('ramp' in limits ? 60_000 : 'startEmpty' in limits ? 30_000 : 20_000);
    }
  });

  it('reads the cache only after a response has started, and until it expires', async () => {
    const { model, ask } = await setUp({
      script: (call) => (call.sequence === 1 ? model.waitForCalls(2) : undefined),
    });
    const use = async (chars, extra = {}) => {
      const { usage } = await ask(params({ system: [cached('x'.repeat(chars))], ...extra }));
      return [usage.cache_creation_input_tokens, usage.cache_read_input_tokens];
    };
    expect(await Promise.all([use(4000), use(4000)])).toEqual([
      [1000, 0],
      [1000, 0],
    ]);
    expect(await use(4000, { messages: [user('another')] })).toEqual([0, 1000]);
    expect(await use(4000, { output_config: { effort: 'low' } })).toEqual([1000, 0]);
    expect(await use(2000)).toEqual([0, 0]);
    model.advanceClock(301_000);
    expect(await use(4000, { max_tokens: 0 })).toEqual([1000, 0]);
    expect(await use(4000)).toEqual([0, 1000]);
  });
});

describe('batches', () => {
  const entries = (count) =>
    Array.from({ length: count }, (_, n) => ({ custom_id: `r${n}`, params: saying(`text ${n}`) }));
  async function results(client, id) {
    const lines = [];
    for await (const line of await client.messages.batches.results(id)) lines.push(line);
    return lines;
  }

  it('shows no progress until the end, then unordered results', async () => {
    const { model, client } = await setUp({ batchEndsAfter: 'never' });
    const { batches } = client.messages;
    const requests = [...entries(6), { custom_id: 'bad', params: params({ stream: true }) }];
    expect((await failure(batches.create({ requests: [requests[0], requests[0]] }))).status).toBe(400);
    const { id, request_counts } = await batches.create({ requests });
    expect(request_counts).toMatchObject({ processing: 7, succeeded: 0 });
    expect((await failure(batches.delete(id))).status).toBe(400);
    await model.endBatch(id, (_, index) => (index < 2 ? 'expired' : 'run'));
    expect((await batches.retrieve(id)).request_counts).toMatchObject({
      succeeded: 4,
      expired: 2,
      errored: 1,
    });
    model.configure({ cutResultsAfter: (batch) => (batch.downloads === 1 ? 3 : undefined) });
    await failure(results(client, id));
    const lines = await results(client, id);
    expect(lines.map((line) => line.custom_id)).not.toEqual(requests.map((entry) => entry.custom_id));
    expect(textOf(lines.find((line) => line.custom_id === 'r3').result.message)).toBe(
      defaultAnswer('text 3'),
    );
    expect(model.calls.map((call) => call.batch.customId)).toEqual(['r2', 'r3', 'r4', 'r5', 'bad']);
    await batches.delete(id);
    expect((await failure(batches.retrieve(id))).status).toBe(404);
  });

  it('lists orphans newest first, and ends batches by time, cancel or expiry', async () => {
    const { model, client } = await setUp({ batchCreated: () => reply.drop() });
    const { batches } = client.messages;
    for (const count of [1, 2, 3]) {
      await failure(batches.create({ requests: entries(count) }));
      model.configure({ batchEndsAfter: 'never' });
    }
    expect((await batches.cancel(model.batches[1].id)).processing_status).toBe('canceling');
    await vi.waitFor(
      () => expect(model.batches.map((batch) => batch.status)).toEqual(['ended', 'ended', 'in_progress']),
      10_000,
    );
    model.advanceClock(86_400_000);
    const counts = [];
    for await (const batch of batches.list({ limit: 2 })) counts.push(batch.request_counts);
    expect(counts).toMatchObject([{ expired: 3 }, { canceled: 2 }, { succeeded: 1 }]);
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
