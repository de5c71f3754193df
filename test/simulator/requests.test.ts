import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { defaultAnswer, reply, tiers } from './index.js';
import {
  assistant,
  cached,
  failure,
  format,
  object,
  params,
  saying,
  setUp,
  textOf,
  toolResult,
  tools,
  toolUse,
  user,
} from './support.js';

describe('answers', () => {
  it('thinks, then gives a repeatable 40-token line, and logs the call', async () => {
    const { model, ask } = await setUp();
    const message = await ask();
    expect(defaultAnswer('hello')).toHaveLength(100);
    expect(message.content).toMatchObject([
      { type: 'thinking', thinking: '' },
      { text: defaultAnswer('hello') },
    ]);
    expect(message.usage).toMatchObject({ input_tokens: 2, output_tokens: 128 + 40 });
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
    const short = (extra) => ask(params({ max_tokens: 60, ...extra }));
    expect(await short({})).toMatchObject({ stop_reason: 'max_tokens', content: [{ type: 'thinking' }] });
    expect((await short({ output_config: { effort: 'low' } })).usage.output_tokens).toBe(56);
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

  it('refuses a property name that the API would', async () => {
    const { ask } = await setUp();
    const taking = (name: string) =>
      params({ tools: [{ name: 'find', input_schema: { type: 'object', properties: { [name]: {} } } }] });
    await expect(ask(taking('$filter'))).rejects.toThrow('Property keys should match');
    await expect(ask(taking('a.b-c_d'))).resolves.toBeDefined();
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
    const { max_tokens, ...prompt } = saying('x'.repeat(250));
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
