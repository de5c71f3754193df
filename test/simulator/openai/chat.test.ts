import { describe, expect, it } from 'vitest';
import { connect } from '../clients.js';
import { errors, reply } from '../index.js';
import { failure, object, user } from '../support.js';

const tools = [{ type: 'function', function: { name: 'look', parameters: object({}) } }];
const calling = {
  role: 'assistant',
  tool_calls: [{ id: 'c1', type: 'function', function: { name: 'look', arguments: '{}' } }],
};
const result = (id) => ({ role: 'tool', tool_call_id: id, content: 'seen' });
const strict = (schema) => ({
  response_format: { type: 'json_schema', json_schema: { name: 'answer', strict: true, schema } },
});
const holding = (a) => ({ ...object({ a }), required: ['a'] });
const nested = (depth) => (depth ? holding(nested(depth - 1)) : { type: 'string' });
const looksOnce = (call) => (call.text === 'seen' ? undefined : reply.toolUse('look', { at: 'sky' }));

describe('OpenAI', () => {
  it.each([
    ["Unknown parameter: 'top_k'", { top_k: 1 }],
    ['messages[0].role', { messages: [{ role: 'robot', content: 'hi' }] }],
    ['not found', { messages: [user('hi'), result('c1')] }],
    ['must be followed', { messages: [user('hi'), calling, user('well?')] }],
    ['function.name', { tools: [{ type: 'function', function: { name: 'a.b' } }] }],
    ['root', strict({ type: 'array' })],
    ["Missing 'a'", strict(object({ a: { type: 'string' } }))],
    ['additionalProperties', strict(holding({ type: 'object' }))],
    ['oneOf', strict(holding({ oneOf: [] }))],
    ['nesting', strict(nested(11))],
    ['enum values', strict(holding({ type: 'integer', enum: [...Array(1001).keys()] }))],
    ['max_completion_tokens', { max_tokens: 10 }],
    ["support 'none'", { reasoning_effort: 'none' }],
    ['/v1/responses', { model: 'gpt-5.4', tools }],
    ['maximum context', { model: 'gpt-4o', messages: [user('x'.repeat(330_000))] }],
  ])('refuses with "%s"', async (words, extra) => {
    const { ask } = await connect('openai');
    expect(await failure(ask(extra))).toMatchObject({ status: 400, message: expect.stringContaining(words) });
  });

  it('answers to a schema under a dated name, and reports cached and reasoning tokens', async () => {
    const { client, ask, stream } = await connect('openai');
    const extra = {
      messages: [{ role: 'system', content: 'x'.repeat(5000) }, user('hello')],
      ...strict(nested(1)),
    };
    const first = await ask(extra);
    expect(first.model).toBe('gpt-5-mini-2025-08-07');
    expect(JSON.parse(first.choices[0].message.content)).toEqual({ a: expect.any(String) });
    expect((await stream(extra)).usage).toBeUndefined();
    expect((await stream({ ...extra, stream_options: { include_usage: true } })).usage).toMatchObject({
      prompt_tokens: first.usage.prompt_tokens,
      prompt_tokens_details: { cached_tokens: 2002 },
      completion_tokens_details: { reasoning_tokens: 64 },
    });
    expect((await ask({ model: 'gpt-4.1', max_tokens: 5 })).choices[0].finish_reason).toBe('length');
    expect((await client.models.list()).data.map(({ id }) => id)).toContain('gpt-5.4');
  });

  it('calls tools, and refuses', async () => {
    const { model, ask, stream } = await connect('openai', { script: looksOnce });
    const settings = { model: 'gpt-5.4', reasoning_effort: 'none', tools };
    expect((await stream(settings)).choices[0]).toMatchObject({
      finish_reason: 'tool_calls',
      message: { tool_calls: [{ function: { arguments: '{"at":"sky"}' } }] },
    });
    model.configure({ script: () => reply.refusal() });
    const { choices } = await ask({ ...settings, messages: [user('hi'), calling, result('c1')] });
    expect(choices[0].message).toMatchObject({ content: null, refusal: expect.any(String) });
    expect(model.calls[1].request.messages.slice(1)).toMatchObject([
      { content: [{ type: 'tool_use', id: 'c1' }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c1' }] },
    ]);
  });

  it('has one bucket for the prompt and the output limit', async () => {
    const { ask } = await connect('openai', { limits: { tokensPerMinute: 1000, requestsPerMinute: 10 } });
    const { response } = await ask({ max_completion_tokens: 998 }).withResponse();
    expect(response.headers.get('x-ratelimit-limit-tokens')).toBe('1000');
    expect(response.headers.get('x-ratelimit-reset-tokens')).toMatch(/^(1m0|5\d(\.\d+)?)s$/);
    expect(await failure(ask({ max_completion_tokens: 998 }))).toMatchObject({
      code: 'rate_limit_exceeded',
      type: 'tokens',
    });
    expect((await failure(ask({ max_completion_tokens: 999 }))).message).toContain('Request too large');
  });
});

describe('dialects', () => {
  const long = { messages: [user('x'.repeat(20_000))] };

  it('ollama cuts a long prompt, knows one length field and has no batches', async () => {
    const { client, ask } = await connect('openai', { dialect: 'ollama', keys: ['another'] });
    expect(await ask({ ...long, max_completion_tokens: 1 })).toMatchObject({
      choices: [{ finish_reason: 'stop' }],
      usage: { prompt_tokens: 4096 },
    });
    expect((await ask({ max_tokens: 1 })).choices[0].finish_reason).toBe('length');
    expect((await failure(client.batches.list())).message).toBe('404 404 page not found');
  });

  it('llamacpp loads, reasons and overflows', async () => {
    const { model, ask } = await connect('openai', {
      dialect: 'llamacpp',
      loading: true,
      contextWindow: 1000,
    });
    expect((await failure(ask())).message).toBe('503 Loading model');
    model.configure({ loading: false });
    expect((await ask()).choices[0].message).toHaveProperty('reasoning_content');
    expect((await failure(ask(long))).type).toBe('exceed_context_size_error');
  });

  it('vllm has null content when reasoning takes every token', async () => {
    const { ask } = await connect('openai', { dialect: 'vllm' });
    expect((await ask({ max_tokens: 5 })).choices[0].message).toMatchObject({
      content: null,
      reasoning: expect.any(String),
    });
  });

  it('openrouter reports the cost, and errors inside a 200', async () => {
    const replies = [undefined, errors.noCredit(), reply.streamError(), reply.stop('error')];
    const { ask } = await connect('openai', { dialect: 'openrouter', script: () => replies.shift() });
    expect((await ask()).usage.cost).toBeGreaterThan(0);
    expect((await failure(ask())).status).toBe(402);
    expect(await ask()).toEqual({ error: { code: 503, message: expect.any(String) } });
    expect((await ask()).choices[0].finish_reason).toBe('error');
  });

  it('gemini wraps errors in an array, and leaves thinking out of the completion', async () => {
    const { model, ask } = await connect('openai', { dialect: 'gemini' });
    const { usage } = await ask();
    expect(usage.total_tokens - usage.prompt_tokens - usage.completion_tokens).toBe(64);
    const refused = await fetch(`${model.url}/v1/chat/completions`, { method: 'POST', body: '{}' });
    expect(await refused.json()).toMatchObject([{ error: { status: 'INVALID_ARGUMENT' } }]);
  });

  it.each([
    ['openrouter', 'tool_calls'],
    ['gemini', 'stop'],
  ])('%s wants its signature back', async (dialect, finish) => {
    const { ask } = await connect('openai', { dialect, script: looksOnce });
    const [{ message, finish_reason }] = (await ask({ tools })).choices;
    expect(finish_reason).toBe(finish);
    await ask({ tools, messages: [user('hello'), message, result(message.tool_calls[0].id)] });
    expect((await failure(ask({ tools, messages: [user('hello'), calling, result('c1')] }))).status).toBe(
      400,
    );
  });
});
