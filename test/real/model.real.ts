/**
 * The product on a real model behind a Messages API that we did not write. The model is small and often
 * wrong, so these hold Stint to its guarantees, and ask of the model only enough to exercise them.
 */
import { expect, inject } from 'vitest';
import { kill } from '../support/processes.js';
import { messages, test, type User } from '../support/product.js';
import { until } from '../support/wait.js';
import { CONTEXT_TOKENS, MODEL } from './llama.js';

const LOCAL = { ANTHROPIC_BASE_URL: inject('llamaUrl'), ANTHROPIC_API_KEY: undefined };
const PATIENCE = 900;

function start(user: User, command: string) {
  return user.start(`${command} --model ${MODEL} --timeout ${PATIENCE} --json`, LOCAL);
}

test('a batch that is killed in the middle ends with one line for each record, and buys none again', async ({
  user,
}) => {
  const records = [...messages(12), { ...messages(1)[0], id: 'again' }, { id: 'blank', text: '' }];
  user.write('in.jsonl', records);
  const command = 'run in.jsonl --out out --concurrency 2 --max-tokens 60';
  const first = start(user, command);
  await until(() => user.results().length >= 3, 1000 * PATIENCE);
  const { supervisor, postgres, temporal, workers } = (await user.stack()).pids;
  kill([first.child.pid, supervisor, postgres, temporal, ...workers]);
  const before = user.results();
  expect(before.length).toBeLessThan(12);

  const { json, stderr } = await start(user, command).done;
  expect(stderr).toContain('Attached to job');
  expect(json).toMatchObject({ state: 'complete', total: 14, done: 14 });
  expect(json.ok).toBeGreaterThan(6);
  expect(json.spend.cacheHits).toBeGreaterThan(0);
  const after = user.results();
  expect(after.map(({ index, id }) => [index, id])).toEqual(records.map(({ id }, index) => [index, id]));
  expect(after.slice(0, before.length)).toEqual(before);
  expect(after.slice(12)).toMatchObject([{ duplicateOf: 0 }, { status: 'empty' }]);
  expect((await user.stint('verify out')).code).toBe(0);
  expect((await start(user, command).done).json.spend.calls).toBe(json.spend.calls);
});

test('a server that ignores the schema lets no answer past it or its checks', async ({ user }) => {
  const texts = ['We loved our week in Rome.', 'The hotel in Oslo was loud.', 'It rained all day.'];
  user.write(
    'in.jsonl',
    texts.map((text) => ({ text })),
  );
  const job = {
    prompt: 'Which city is named in {{ text }}? Answer like {"city": "Rome"}.',
    schema: { type: 'object', required: ['city'], properties: { city: { type: 'string' } } },
    checks: [{ field: 'city', quoted: true, pattern: '^(Rome|Oslo)$' }],
  };
  user.write('job.json', JSON.stringify(job));
  expect((await start(user, 'run in.jsonl --out out --job job.json --max-tokens 40').done).code).toBe(4);
  const [rome, oslo, nowhere] = user.results();
  expect(rome.output).toEqual({ city: 'Rome' });
  expect([null, { city: 'Oslo' }]).toContainEqual(oslo.output);
  expect(nowhere).toMatchObject({ status: 'failed', output: null });
});

test('labels are read from a streamed reply, and a record too long for the model fails alone', async ({
  user,
}) => {
  user.write('in.jsonl', [
    { text: 'We loved our week in Lisbon.' },
    { text: 'far '.repeat(2 * CONTEXT_TOKENS) },
  ]);
  const { json } = await start(user, 'run in.jsonl --out out --labels positive,negative --max-tokens 9000')
    .done;
  expect(user.results()).toMatchObject([
    { output: expect.stringMatching(/^(positive|negative)$/) },
    { status: 'failed', error: expect.stringContaining('lower --window-tokens') },
  ]);
  expect(json.spend.tokens.output).toBeGreaterThan(0);
});

test('an agent writes a file with a tool, and the server takes the result back', async ({ user }) => {
  const job = {
    kind: 'agent',
    brief: 'Use the write tool to create hello.txt with the content "hello".',
    tools: ['write'],
    checks: [{ exists: 'hello.txt' }],
    limits: { turns: 3, maxTokens: 100, windowTokens: 7000 },
  };
  user.write('job.json', JSON.stringify(job));
  user.write('ws/README.md', 'An empty project.\n');
  const { json } = await start(user, 'agent job.json --workspace ws').done;
  // The model may go on writing the file and never ask to finish.
  expect(['complete', 'turns-limit']).toContain(json.reason?.code ?? json.state);
  expect(json.agent.turns).toBeGreaterThan(1);
  expect(user.read('ws/hello.txt')).toMatch(/hello/i);
});

test('a probe sizes its windows by the real tokenizer, and finds where the context ends', async ({
  user,
}) => {
  const grid = `--tasks needle --lengths 500,${2 * CONTEXT_TOKENS} --depths 0,100 --trials 2 --max-tokens 30`;
  const { json } = await start(user, `probe ${grid}`).done;
  expect(json.cells).toMatchObject([{ trials: 2 }, { trials: 2 }, { tooLong: 2 }, { tooLong: 2 }]);
  for (const { inputTokens } of json.cells.slice(0, 2)) expect(Math.abs(inputTokens - 500)).toBeLessThan(50);
  expect(json).toMatchObject({ safeLength: 500, ceiling: { cause: 'context-window' } });
});
