import { describe, expect, it, vi } from 'vitest';
import { defaultAnswer, reply } from './index.js';
import { cached, failure, params, saying, setUp, textOf, user } from './support.js';

describe('limits and cache', () => {
  it('refills buckets continuously and reports them', async () => {
    const { model, ask } = await setUp({ limits: { requestsPerMinute: 2, inputTokensPerMinute: 3000 } });
    const { response } = await ask(saying('x'.repeat(3250))).withResponse();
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
    await failure(ask(saying('x'.repeat(7504))));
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
    expect(await Promise.all([use(2500), use(2500)])).toEqual([
      [1000, 0],
      [1000, 0],
    ]);
    expect(await use(2500, { messages: [user('another')] })).toEqual([0, 1000]);
    expect(await use(2500, { output_config: { effort: 'low' } })).toEqual([1000, 0]);
    expect(await use(1250)).toEqual([0, 0]);
    model.advanceClock(301_000);
    expect(await use(2500, { max_tokens: 0 })).toEqual([1000, 0]);
    expect(await use(2500)).toEqual([0, 1000]);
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
