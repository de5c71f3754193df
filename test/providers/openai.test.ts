/** Jobs on what is particular to OpenAI and its imitators: batches as files, one token bucket, and cut prompts. */
import { expect } from 'vitest';
import { FINISH, uses, write } from '../agent/script.js';
import { setUp } from '../agent/support.js';
import { reply, type Simulator } from '../simulator/index.js';
import { messages, test } from '../support/product.js';
import { until } from '../support/wait.js';
import { billed, commandFor, OPTIONAL_SCHEMA, RUN } from './support.js';

const BATCH = `${RUN} --mode batch`;
const sizes = (model: Simulator) => model.batches.map(({ entries }) => entries.length);

test('a batch whose creation got no reply is found by its nonce, and its files are deleted', async ({
  user,
  model,
}) => {
  model.configure({
    batchEndsAfter: 'never',
    fileCreated: () => (model.files.length === 1 ? reply.drop() : undefined),
    batchCreated: () => reply.drop(),
    script: () => reply.json({ depot: 'Leeds', days: null }),
  });
  user.write('in.jsonl', messages(12));
  user.write('job.json', JSON.stringify({ prompt: 'Extract from {{ text }}', schema: OPTIONAL_SCHEMA }));
  const run = commandFor('openai', user, model).start(`${BATCH} --job job.json`);
  await model.waitForBatches(1);
  const [{ id }] = model.batches;
  await until(
    async () => (await user.sql('select from stint.shipments where provider_id = $1', [id])).length,
  );
  await model.endBatch(id);
  expect((await run.done).json).toMatchObject({ ok: 12, spend: { calls: 12, assumed: 0 } });
  expect(user.results().map(({ output }) => output)).toEqual(Array(12).fill({ depot: 'Leeds' }));
  // The upload whose reply was lost has no known id, and is left to expire.
  await until(() => model.files.filter(({ deleted }) => !deleted).length === 1);
  expect(sizes(model)).toEqual([12]);
});

test('shipments are halved until they fit the queue, and a queue with no room pauses the job', async ({
  user,
  model,
}) => {
  const { env, stint } = commandFor('openai', user, model);
  model.configure({ batchQueueTokens: 1 });
  user.write('in.jsonl', messages(32));
  const { json } = await stint(BATCH);
  expect(json).toMatchObject({ reason: { code: 'batch-queue-full' }, failed: 0, spend: { dollars: 0 } });
  expect(sizes(model)).toEqual([32, 32, 16]);

  model.configure({
    batchQueueTokens: (20 * JSON.stringify(model.batches[0].entries[0].params.messages).length) / 2.5,
  });
  const resumed = await user.stint('resume out --json', env);
  expect(sizes(model).slice(3)).toEqual([32, 32, 16, 16]);
  expect(resumed.json).toMatchObject({
    ok: 32,
    spend: { dollars: expect.closeTo(billed('openai', model.calls), 10) },
  });
});

test('a batch that fails validation pauses the job with the reason', async ({ user, model }) => {
  user.write('in.jsonl', messages(12));
  const { json } = await commandFor('openai', user, model).stint(BATCH, 'no-such-model');
  expect(json.reason).toMatchObject({
    code: 'shipment-refused',
    message: expect.stringContaining('not supported'),
  });
  expect([json.failed, sizes(model)]).toEqual([0, [12]]);
});

test('requests that expired with no line are sent again, and errors finish in real time', async ({
  user,
  model,
}) => {
  model.configure({
    omitsUntried: true,
    batchFate: (_, index) =>
      model.batches.length > 1 || index > 13 ? 'run' : index < 12 ? 'expired' : 'errored',
    cutResultsAfter: ({ downloads }) => (downloads === 1 ? 2 : undefined),
  });
  user.write('in.jsonl', messages(20));
  const { json } = await commandFor('openai', user, model).stint(BATCH);
  expect(json).toMatchObject({
    ok: 20,
    spend: { assumed: 0, dollars: expect.closeTo(billed('openai', model.calls), 10) },
  });
  expect([sizes(model), model.calls.filter(({ batch }) => !batch).length]).toEqual([[20, 12], 2]);
});

test('a cancelled batch keeps the answers that it had, and pays for no others', async ({ user, model }) => {
  model.configure({
    omitsUntried: true,
    batchEndsAfter: 'never',
    batchFate: (_, index) => (index < 5 ? 'run' : undefined),
  });
  user.write('in.jsonl', messages(20));
  const { env, stint } = commandFor('openai', user, model);
  await stint(`${BATCH} --detach`);
  await model.waitForBatches(1);
  const { json } = await user.stint('resume out --mode realtime --json', env);
  expect(model.batches[0].canceledAt).toBeDefined();
  expect(json).toMatchObject({
    ok: 20,
    spend: { calls: 20, dollars: expect.closeTo(billed('openai', model.calls), 10) },
  });
});

test('a job paces itself by a bucket that counts the output limit', async ({ user, model }) => {
  model.configure({ limits: { tokensPerMinute: 2_400_000, burstSeconds: 1 }, latency: 20 });
  user.write('in.jsonl', messages(200));
  const { json } = await commandFor('openai', user, model).stint(`${RUN} --max-tokens 1000`);
  expect(json.ok).toBe(200);
  expect(model.stats().byStatus[429] ?? 0).toBeLessThan(10);
});

test('a prompt that the server cut fails its record, and one that fits does not', async ({ user, model }) => {
  model.configure({ dialect: 'ollama' });
  user.write(
    'in.jsonl',
    [6000, 2800, 2000].map((words) => ({ text: 'far '.repeat(words) })),
  );
  await commandFor('openai', user, model).stint(RUN, 'local');
  expect(user.results()).toMatchObject([
    { error: expect.stringMatching(/read 4,096 tokens of at least 5,\d+.*OLLAMA_CONTEXT_LENGTH/) },
    { error: expect.stringContaining('read 4,096 tokens of each of two prompts') },
    { status: 'ok' },
  ]);
});

test('an honest count that happens to be a context size costs only a second attempt', async ({
  user,
  model,
}) => {
  model.configure({
    dialect: 'vllm',
    script: ({ sequence }) => reply.text('Fine.', { usage: { input_tokens: sequence === 1 ? 2048 : 2070 } }),
  });
  user.write('in.jsonl', [{ text: 'far '.repeat(1500) }]);
  expect((await commandFor('openai', user, model).stint(RUN, 'local')).json).toMatchObject({
    ok: 1,
    spend: { calls: 2 },
  });
});

test('a probe and an agent both notice that the server cuts their prompts', async ({ user, model }) => {
  const { stint } = commandFor('openai', user, model);
  model.configure({ dialect: 'ollama' });
  const probe = await stint(
    'probe --tasks needle --lengths 1000,16000 --depths 50 --trials 2 --yes',
    'local',
  );
  expect(probe.json.cells).toMatchObject([{ tooLong: 0 }, { tooLong: 2 }]);

  model.configure({ script: () => uses(write('a.txt', 'hello')) });
  setUp(user, { brief: 'Work hard. '.repeat(900), tools: ['write'] });
  const { json } = await stint('agent job.yaml --workspace ws --yes', 'local');
  expect(json.reason.message).toContain('OLLAMA_CONTEXT_LENGTH');
  expect(user.exists('ws/a.txt')).toBe(false);
});

test("an agent's malformed arguments come back as a failed call", async ({ user, model }) => {
  const turns = [uses(['write', '{"path": '], ['note', 'nonsense']), uses(FINISH)];
  model.configure({ dialect: 'gemini', script: ({ sequence }) => turns[sequence - 1] });
  setUp(user, { tools: ['write'] });
  const { json } = await commandFor('openai', user, model).stint(
    'agent job.yaml --workspace ws --yes',
    'gemini',
  );
  expect(json.state).toBe('complete');
  expect(JSON.parse(model.calls[1].body).messages.slice(-2)).toMatchObject(
    Array(2).fill({ role: 'tool', content: expect.stringMatching(/^Error: .*object/s) }),
  );
});
