import { toFile } from 'openai';
import { expect, it } from 'vitest';
import { until } from '../../support/wait.js';
import { chat, connect } from '../clients.js';
import { errors, reply } from '../index.js';
import { failure, user } from '../support.js';

async function setUp(options) {
  const { model, client } = await connect('openai', { batchEndsAfter: 'never', ...options });
  async function submit(ids) {
    const lines = ids.map((id) =>
      JSON.stringify({
        custom_id: id,
        method: 'POST',
        url: '/v1/chat/completions',
        body: chat({ messages: [user(id)] }),
      }),
    );
    const file = await client.files.create({
      purpose: 'batch',
      file: await toFile(Buffer.from(lines.join('\n')), 'in.jsonl'),
    });
    return client.batches.create({
      input_file_id: file.id,
      endpoint: '/v1/chat/completions',
      completion_window: '24h',
      metadata: { nonce: ids.join() },
    });
  }
  async function read(id) {
    const lines = (await (await client.files.content(id)).text())
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    return Object.fromEntries(lines.map((line) => [line.custom_id, line]));
  }
  return { model, client, submit, read };
}

it('writes answers and errors to separate files, which expire', async () => {
  const { model, client, submit, read } = await setUp({
    script: ({ text }) => (text === 'bad' ? errors.promptTooLong() : reply.text(text)),
  });
  const { id, status, input_file_id } = await submit(['café', 'bad', 'late']);
  expect([status, (await client.batches.retrieve(id)).status]).toEqual(['validating', 'in_progress']);
  await model.endBatch(id, (entry) => (entry.custom_id === 'late' ? 'expired' : 'run'));
  const ended = await client.batches.retrieve(id);
  expect(ended).toMatchObject({ status: 'expired', request_counts: { total: 3, completed: 1, failed: 2 } });
  model.configure({ cutResultsAfter: (batch) => (batch.downloads === 1 ? 0 : undefined) });
  await failure(read(ended.output_file_id));
  expect((await read(ended.output_file_id)).café.response.body.choices[0].message.content).toBe('café');
  expect(await read(ended.error_file_id)).toMatchObject({
    bad: { response: { status_code: 400, body: { error: { code: 'context_length_exceeded' } } } },
    late: { response: null, error: { code: 'batch_expired' } },
  });
  await client.files.delete(input_file_id);
  expect((await client.files.list()).data).toHaveLength(2);
  model.advanceClock(31 * 86_400_000);
  expect((await failure(read(ended.output_file_id))).status).toBe(404);
});

it.each([
  ['duplicate_custom_id', ['a', 'a'], {}],
  ['token_limit_exceeded', ['a'], { batchQueueTokens: 1 }],
])('fails a batch after creating it, with %s', async (code, ids, options) => {
  const { model, client, submit } = await setUp(options);
  const { id, status } = await submit(ids);
  expect(status).toBe('validating');
  expect(await client.batches.retrieve(id)).toMatchObject({
    status: 'failed',
    errors: { data: [{ code }] },
    error_file_id: null,
  });
  expect(model.calls).toEqual([]);
});

it('lists orphans newest first, with their metadata', async () => {
  const { model, client, submit } = await setUp({ batchCreated: () => reply.drop() });
  for (const id of ['a', 'b', 'c']) await failure(submit([id]));
  await model.endBatch(model.batches[0].id);
  expect((await client.batches.cancel(model.batches[1].id)).status).toBe('cancelling');
  await until(() => model.batches[1].status === 'ended');
  const seen = [];
  for await (const { metadata, status } of client.batches.list({ limit: 2 }))
    seen.push(`${metadata.nonce} ${status}`);
  expect(seen).toEqual(['c in_progress', 'b cancelled', 'a completed']);
});
