/** What every provider must do, through the built command and its real SDK. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { PROVIDERS } from '../../providers/index.js';
import type { ProviderName } from '../../schema/calls/endpoint.js';
import { FINISH, uses, write } from '../agent/script.js';
import { setUp } from '../agent/support.js';
import { defaultAnswer, errors, reply } from '../simulator/index.js';
import { messages, numberOf, test, type User } from '../support/product.js';
import { billed, commandFor, OPTIONAL_SCHEMA, RUN, SECRET } from './support.js';

async function everythingStored(user: User) {
  const tables = await user.sql(`select tablename from pg_tables where schemaname = 'stint'`);
  const rows = tables.map(({ tablename }) => `select row::text from stint."${tablename}" row`);
  const files = [user.home, user.path('out')].flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((name) => /\.(log|jsonl?|md)$/.test(name))
      .map((name) => readFileSync(join(folder, name), 'utf8')),
  );
  return JSON.stringify([await user.sql(rows.join(' union all ')), files]);
}

describe.for(Object.keys(PROVIDERS) as ProviderName[])('%s', (provider) => {
  test('a batch outlasts a rate limit, fails only a record that is too long, and costs what was billed', async ({
    user,
    model,
  }) => {
    model.configure({
      contextWindow: 5000,
      script: (call) => (numberOf(call) === 1 && call.attempt === 1 ? errors.rateLimit() : undefined),
    });
    user.write('in.jsonl', [...messages(4), { text: 'far '.repeat(4000) }]);
    const { code, json } = await commandFor(provider, user, model).stint(`${RUN} --budget 1`);
    expect([code, json.ok, json.failed]).toEqual([4, 4, 1]);
    const answered = [0, 1, 2, 3].map((n) => model.calls.findLast((call) => numberOf(call) === n));
    expect(user.results()).toMatchObject([
      ...answered.map((call) => ({ output: defaultAnswer(call?.text ?? '') })),
      { error: expect.stringContaining('lower --window-tokens') },
    ]);
    expect(new Set(model.calls.map((call) => call.protocol))).toEqual(new Set([provider]));
    expect(json.spend).toMatchObject({
      assumed: 0,
      dollars: expect.closeTo(billed(provider, model.calls), 10),
    });

    const { stdout } = await user.stint('window out 0 --request');
    // Vertex's SDK moves the model into the URL, and the API version from a header into the body.
    const { model: id, ...rest } = JSON.parse(stdout);
    const onVertex = JSON.stringify({ ...rest, anthropic_version: '2026-10-21' });
    expect(answered[0]?.body).toBe(provider === 'vertex' ? onVertex : stdout);
    expect(`${answered[0]?.path} ${answered[0]?.body}`).toContain(id);
  });

  test('a schema is enforced, alone and in packs, and on a streamed reply', async ({ user, model }) => {
    user.write('in.jsonl', messages(7));
    user.write('job.json', JSON.stringify({ prompt: 'Extract from {{ text }}', schema: OPTIONAL_SCHEMA }));
    const { json } = await commandFor(provider, user, model).stint(
      `${RUN} --job job.json --pack 3 --max-tokens 9000`,
    );
    expect(json).toMatchObject({
      ok: 7,
      spend: { calls: 3, dollars: expect.closeTo(billed(provider, model.calls), 10) },
    });
    for (const { request } of model.calls)
      expect(request).toMatchObject({ stream: true, output_config: { format: { type: 'json_schema' } } });
    for (const { output } of user.results()) expect(output.depot).toEqual(expect.any(String));
  });

  test('an agent uses a tool, sees its result and finishes', async ({ user, model }) => {
    model.configure({ script: ({ sequence }) => uses(sequence === 1 ? write('a.txt', 'hello') : FINISH) });
    setUp(user, { tools: ['write'], rules: ['Be brief.'], checks: [{ exists: 'a.txt' }] });
    const { json } = await commandFor(provider, user, model).stint('agent job.yaml --workspace ws --yes');
    expect(json).toMatchObject({
      state: 'complete',
      spend: { dollars: expect.closeTo(billed(provider, model.calls), 10) },
    });
    expect(user.read('ws/a.txt')).toBe('hello');
    expect(model.calls.map(({ status }) => status)).toEqual([200, 200]);
    expect(model.calls[1].text).toContain('a.txt');
    const [shown, request] = await Promise.all([
      user.stint('window ws 2'),
      user.stint('window ws 2 --request'),
    ]);
    expect(shown.stdout).toContain('hello');
    expect(JSON.parse(request.stdout).messages).toEqual(JSON.parse(model.calls[1].body).messages);
  });

  test('a probe finds where the context ends', async ({ user, model }) => {
    model.configure({ contextWindow: 6000 });
    const grid = '--tasks needle --lengths 1000,9000 --depths 50 --trials 2 --yes';
    const { json } = await commandFor(provider, user, model).stint(`probe ${grid}`);
    expect(json.cells).toMatchObject([{ trials: 2, tooLong: 0 }, { tooLong: 2 }]);
    expect(Math.abs(json.cells[0].inputTokens - 1000)).toBeLessThan(100);
  });

  test('a bad key and an empty account each pause the job at no cost, and no secret is kept or shown', async ({
    user,
    model,
  }) => {
    const { env, stint } = commandFor(provider, user, model);
    user.write('in.jsonl', messages(3));
    model.configure({ keys: ['another-key'] });
    const refused = await stint(RUN);
    expect(refused.json).toMatchObject({ state: 'paused', failed: 0, spend: { dollars: 0 } });
    expect(refused.json.reason.code).toMatch(/^bad-(key|credentials)$/);

    model.configure({ keys: undefined, script: () => errors.noCredit() });
    const before = model.calls.length;
    const unpaid = await user.stint('resume out --json', env);
    expect(unpaid.json).toMatchObject({ state: 'paused', failed: 0, spend: { dollars: 0 } });
    expect(unpaid.json.reason.code).toMatch(/^(no-credit|account-refused)$/);
    expect(model.calls.length - before).toBeLessThanOrEqual(3);

    // Some gateways quote the credentials that they were sent.
    const quoted = () => model.tokens.at(-1)?.value ?? SECRET;
    model.configure({
      script: (call) => (numberOf(call) === 0 ? errors.page(400, `Not for ${quoted()}`) : undefined),
    });
    const resumed = await user.stint('resume out --json', env);
    expect(resumed.json).toMatchObject({ state: 'complete', ok: 2 });
    expect(user.results()[0].error).toContain('Not for [key]');
    const seen = refused.said + unpaid.said + resumed.said + (await everythingStored(user));
    expect(seen).not.toMatch(/dummy-(secret|token)/);
  });

  test('doctor --live tries a call, a schema and a tool loop', async ({ user, model }) => {
    model.configure({
      script({ request }) {
        if (!request.tools) return undefined;
        return request.messages.length === 1
          ? reply.toolUse('find_parcel', { parcel: 4417 })
          : reply.text('At Carlisle.');
      },
    });
    const { json } = await commandFor(provider, user, model).stint('doctor --live');
    for (const name of ['Messages', 'Structured output', 'Tools', 'Prompt caching', 'Streaming'])
      expect(json.findings).toContainEqual(expect.objectContaining({ name, state: 'ok' }));
    expect(json.dollars).toBeCloseTo(billed(provider, model.calls), 10);
  });

  test('batch mode costs half, or is refused before anything starts', async ({ user, model }) => {
    user.write('in.jsonl', messages(12));
    const result = await commandFor(provider, user, model).stint(`${RUN} --mode batch`);
    if (PROVIDERS[provider].hasBatches) {
      expect(result.json).toMatchObject({
        ok: 12,
        spend: { dollars: expect.closeTo(billed(provider, model.calls), 10) },
      });
      expect(model.calls.filter((call) => call.batch)).toHaveLength(12);
    } else {
      expect([result.code, model.calls.length, user.exists('out')]).toEqual([2, 0, false]);
      expect(result.said).toContain('has no half-price batches');
    }
  });
});
