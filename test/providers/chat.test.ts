/** Single calls in Chat Completions and its dialects. */
import { describe, expect, vi } from 'vitest';
import { costOf } from '../../core/prices.js';
import { requestOf } from '../../core/windows/frame.js';
import { encode, priceOf } from '../../providers/index.js';
import { joinChunks } from '../../providers/openai/stream.js';
import type { Prompt } from '../../schema/calls/prompt.js';
import { type Completion, NO_USAGE } from '../../schema/calls/reply.js';
import { uses } from '../agent/script.js';
import { type DialectName, errors, reply, type Simulator } from '../simulator/index.js';
import { test } from '../support/product.js';
import { connectTo, OPTIONAL_SCHEMA, SECRET, said } from './support.js';

const connect = (model: Simulator, env = {}) =>
  connectTo('openai', { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: SECRET, ...env });
const lastBody = (model: Simulator) => JSON.parse(model.calls.at(-1)?.body ?? '');
const tools: Prompt['tools'] = [{ name: 'look', description: 'Looks.', input_schema: { type: 'object' } }];

describe.for<DialectName>(['openai', 'ollama', 'llamacpp', 'vllm', 'openrouter', 'gemini'])(
  '%s',
  (dialect) => {
    const name = dialect === 'openai' ? 'gpt-5.4' : 'local';

    test.for([2000, 9000])(
      'takes back its own tool calls, however malformed, at a limit of %i',
      async (maxTokens, { model }) => {
        model.configure({
          dialect,
          script: () => uses(['look', { at: 1 }, 'same'], ['look', '{"at": ', 'same'], ['lo ok', {}, '']),
        });
        const send = await connect(model);
        const call = { model: name, maxTokens, tools, effort: 'none' } as const;
        const { content, stopReason, usage } = (await send(call)) as Completion;
        const calls = content.filter(({ type }) => type === 'tool_use');
        expect([stopReason, ...calls.map(({ input }) => input)]).toEqual([
          'tool_use',
          { at: 1 },
          '{"at": ',
          {},
        ]);
        expect(new Set(calls.map(({ id }) => id)).size).toBe(3);
        expect(usage.output).toBe(model.calls[0].usage?.output_tokens);

        const parts = calls.map(
          ({ id }) => ({ type: 'result', callId: `${id}`, text: 'Seen.', failed: false }) as const,
        );
        const messages: Prompt['messages'] = [
          said('Look.'),
          { role: 'assistant', content },
          { role: 'user', parts },
          said('Go on.'),
        ];
        expect(await send({ ...call, messages })).toMatchObject({ kind: 'completion' });
        const roles = lastBody(model).messages.map(({ role }) => role);
        expect(roles.join(' ')).toBe(`user assistant tool tool tool${dialect === 'openai' ? ' user' : ''}`);
        expect(model.calls[1].text).toContain('Go on.');
      },
    );

    test('its failures are told apart', async ({ model }) => {
      const send = await connect(model);
      const outcomes = [
        [reply.refusal(), { stopReason: 'refusal' }],
        [reply.maxTokens(), { stopReason: 'max_tokens' }],
        [errors.authentication(), { reason: { code: 'bad-key' } }],
        [errors.rateLimit(), { kind: 'busy', refusal: 'rate' }],
        [
          reply.streamError(errors.server({ message: 'It broke.' })),
          { kind: 'broken', message: expect.stringContaining('It broke.') },
        ],
        [reply.streamDrop(), { kind: 'broken', maybeBilled: true }],
        [reply.garbage(), { notTheApi: true }],
        [errors.page(502, '<h1>No upstream</h1>'), { kind: 'busy', message: '502: No upstream' }],
        ...(dialect === 'ollama' ? [] : [[errors.promptTooLong(), { cause: 'too-long' }] as const]),
      ] as const;
      for (const [scripted, expected] of outcomes) {
        model.configure({ dialect, script: () => scripted });
        for (const maxTokens of [2000, 9000])
          expect(await send({ model: name, maxTokens })).toMatchObject(expected);
      }
    });
  },
);

test.for([
  ['gpt-4o-mini', 'none', undefined, 'max_tokens'],
  ['gpt-5-mini', 'none', 'minimal', 'max_completion_tokens'],
  ['gpt-5.4', 'none', 'none', 'max_completion_tokens'],
  ['gpt-6-astra', 'none', 'low', 'max_completion_tokens'],
  ['o3', 'none', 'low', 'max_completion_tokens'],
  ['qwen3', 'none', undefined, 'max_tokens'],
  ['gpt-oss-20b', 'high', 'high', 'max_tokens'],
] as const)('%s at effort %s is sent %s, with %s', async ([name, effort, sent, field], { model }) => {
  model.configure({ dialect: /qwen|oss/.test(name) ? 'vllm' : 'openai' });
  expect(await (await connect(model))({ model: name, effort, maxTokens: 64_000 })).toMatchObject({
    stopReason: 'end_turn',
  });
  expect([lastBody(model).reasoning_effort, field in lastBody(model)]).toEqual([sent, true]);
});

test('hosted endpoints get their own fields', () => {
  const bodyFor = (endpoint: string, model: string) =>
    requestOf(
      encode(
        { provider: 'openai', endpoint },
        { model, maxTokens: 9, effort: 'low', messages: [said('Hi')] },
      ),
    );
  expect(bodyFor('https://api.openai.com/v1', 'gpt-4o')).toMatchObject({ max_completion_tokens: 9 });
  expect(bodyFor('https://openrouter.ai/api/v1', 'a/b')).toMatchObject({
    max_tokens: 9,
    reasoning: { effort: 'low' },
  });
});

test('only the nulls that stand for optional fields are removed', async ({ model }) => {
  const schema = {
    type: 'object',
    properties: {
      stops: { type: 'array', items: { $ref: '#/$defs/stop' } },
      note: { type: ['string', 'null'] },
      last: { $ref: '#/$defs/stop' },
    },
    required: ['stops'],
    $defs: { stop: OPTIONAL_SCHEMA },
  };
  const stops = [
    { depot: 'a', days: null },
    { depot: 'b', days: 0 },
  ];
  model.configure({ script: () => reply.json({ stops, note: null, last: null }) });
  const { text } = (await (await connect(model))({ schema })) as Completion;
  expect(JSON.parse(text)).toEqual({ stops: [{ depot: 'a' }, stops[1]], note: null });
  expect(lastBody(model).response_format.json_schema.strict).toBe(true);
});

test.for([
  [{ type: 'object', additionalProperties: { type: 'integer' } }, false],
  [{ type: 'object', properties: { a: { oneOf: [{ type: 'string' }] } } }, false],
  [{ type: 'array', items: { type: 'string' } }, undefined],
] as const)('%j is accepted, with strict mode %s', async ([schema, strict], { model }) => {
  expect(await (await connect(model))({ schema: schema as never })).toMatchObject({ kind: 'completion' });
  expect(lastBody(model).response_format?.json_schema.strict).toBe(strict);
});

test('streamed reasoning is joined, and whole calls with no index stay apart', async () => {
  const call = (name: string) => ({ function: { name, arguments: '{}' } });
  const detail = (text: string, signature?: string) => ({
    type: 'reasoning.text',
    index: 0,
    text,
    signature,
  });
  async function* chunks() {
    yield { choices: [{ delta: { reasoning_details: [detail('One, ')], tool_calls: [call('a')] } }] };
    yield {
      choices: [
        {
          delta: { reasoning_details: [detail('two.', 'signed')], tool_calls: [call('b')] },
          finish_reason: 'stop',
        },
      ],
    };
  }
  const message = { reasoning_details: [detail('One, two.', 'signed')], tool_calls: [call('a'), call('b')] };
  expect(await joinChunks(chunks() as never)).toMatchObject({ choices: [{ message }] });
});

test('a stalled stream is late, a ping completes, and a router says what it charged', async ({ model }) => {
  const send = await connect(model);
  expect(await send({ maxTokens: 1 })).toMatchObject({ kind: 'completion' });
  model.configure({ dialect: 'openrouter' });
  const { dollars, usage } = (await send()) as Completion;
  expect(dollars).toBeCloseTo(usage.input * 2e-6 + usage.output * 8e-6, 12);
  model.configure({ script: () => reply.stall() });
  expect(await send({ maxTokens: 9000 }, 0.2)).toMatchObject({ kind: 'late' });
});

test('a 429 that no wait will cure is not retried', async ({ model }) => {
  const send = await connect(model);
  model.configure({ limits: { tokensPerMinute: 1000 } });
  expect(await send()).toMatchObject({
    kind: 'rejected',
    message: expect.stringContaining('Request too large'),
  });
  model.configure({ limits: undefined, script: () => errors.ownSpendLimit() });
  expect(await send()).toMatchObject({ reason: { code: 'spend-cap' } });
});

test.for([
  ['', 'few'],
  ['/v1/v1', 'many'],
])('a base URL that ends in "%s" has a /v1 too %s', async ([path, word], { model }) => {
  const { reason } = (await (
    await connect(model, { OPENAI_BASE_URL: model.url + path })
  )()) as { reason?: object };
  expect(reason).toMatchObject({
    message: expect.stringContaining(`too ${word}`),
    remedy: expect.stringContaining(`${model.url}/v1,`),
  });
});

test("the caller's headers are sent, and none of this process's", async ({ model, onTestFinished }) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('OPENAI_PROJECT_ID', 'workers-own').stubEnv('OPENAI_CUSTOM_HEADERS', 'X-Own: workers-own');
  await (await connect(model, { OPENAI_ORG_ID: 'org-1', OPENAI_CUSTOM_HEADERS: 'X-Team: red' }))();
  expect(model.calls[0].headers).toMatchObject({ 'openai-organization': 'org-1', 'x-team': 'red' });
  expect(JSON.stringify(model.calls[0].headers)).not.toContain('workers-own');
});

test('a long prompt costs double, and its answer half as much again', () => {
  const price = priceOf({ provider: 'openai' }, 'gpt-5.4-2026-03-05');
  expect(price && costOf(price, { ...NO_USAGE, input: 1e6, output: 1e6 })).toBe(2 * 2.5 + 1.5 * 15);
});
