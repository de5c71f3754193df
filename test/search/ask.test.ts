import { expect } from 'vitest';
import { stringify } from 'yaml';
import { script } from '../agent/script.js';
import { AGENT, setUp } from '../agent/support.js';
import { serve } from '../api/support.js';
import { test } from '../library/support.js';
import { reply } from '../simulator/index.js';
import { messages } from '../support/product.js';
import { indexRows, talk } from './searcher.js';

const CHATS = [
  ...messages(200).map((message, n) => ({ ...message, conversation: `depot ${n >> 2}` })),
  ...talk('dinner', 'user: Any pasta with anchovies?', 'assistant: Try puttanesca, with capers and olives.'),
];
const QUESTION = 'What was that pasta with anchovies?';
const answering = (passage: number, quote: string) => ({
  script: () => reply.json({ citations: [{ passage, quote }], answer: 'Puttanesca.' }),
});

test('a question is answered from a few passages, with a checked citation, by command, library and HTTP', async ({
  user,
  model,
  stint,
}) => {
  const { job } = await indexRows(user, CHATS);
  model.configure(answering(2, 'Try puttanesca'));
  const asked = await user.stint(['ask', QUESTION, '--job', 'out']);
  expect(asked.stdout, asked.stderr).toMatch(
    /^Puttanesca\.\n\n {2}"Try puttanesca"\n {2}stint show \S+ 201\n$/,
  );
  expect(model.calls.length).toBe(1);
  const { text, body } = model.calls[0];
  expect(text).not.toContain('Parcel');
  expect(text.indexOf(QUESTION)).toBeGreaterThan(text.indexOf('capers'));
  const [, window = ''] = /It cost \$.*stint (window \w+ 0)/.exec(asked.stderr) ?? [];
  expect((await user.stint(`${window} --request`)).stdout.trim()).toBe(body);

  const expected = {
    answer: 'Puttanesca.',
    citations: [{ job, index: 201, id: 'dinner1', quote: 'Try puttanesca' }],
  };
  expect(await stint.ask(QUESTION, { job })).toMatchObject(expected);
  const { call } = await serve(user);
  expect((await call('POST /v1/ask', { question: QUESTION, job })).json).toMatchObject(expected);
  expect((await call('POST /v1/ask', { question: '' })).status).toBe(400);
  expect((await stint.search('puttanesca')).map((hit) => hit.job)).toEqual([job]);

  // A question holds copies of records, so it goes with their job.
  expect((await user.stint('delete out --yes')).code).toBe(0);
  expect(await user.sql(`select from stint.blocks where text like '%puttanesca%'`)).toEqual([]);
});

test('a quote that is made up, or from another record than the one cited, is no answer', async ({
  user,
  model,
}) => {
  await indexRows(user, CHATS);
  for (const [at, wrong] of [answering(2, 'Try carbonara'), answering(1, 'Try puttanesca')].entries()) {
    model.configure(wrong);
    const { stdout } = await user.stint(['ask', `${QUESTION} (${'ab'[at]})`, '--job', 'out']);
    expect(stdout).toMatch(/^No answer was found.*nearest passages.*anchovies/s);
  }
  const before = model.calls.length;
  expect((await user.stint('ask zeppelin --job out --json')).json).toMatchObject({ answer: null, job: null });
  expect(model.calls.length).toBe(before);
});

test('`retrieve` sends only the passages that bear on the question, and the line says which', async ({
  user,
  model,
}) => {
  const clause = (n: number) =>
    n === 40 ? 'Termination needs ninety days of notice.' : `Clause ${n} is on delivery.`;
  const text = Array.from({ length: 60 }, (_, n) => `${clause(n)} ${'The parties agree. '.repeat(50)}`).join(
    '\n\n',
  );
  user.write('in.jsonl', [{ text }, { text: 'A short one.' }]);
  user.write(
    'job.yaml',
    stringify({
      steps: [{ name: 'notice', prompt: 'How much notice does termination need? {{ text }}', retrieve: 1 }],
    }),
  );
  expect((await user.stint('run in.jsonl --job job.yaml --out out')).code).toBe(0);
  const [long, short] = user.results();
  const excerpt = text.slice(...long.retrieved[0]).trim();
  expect([long.retrieved.length, short.retrieved]).toEqual([1, undefined]);
  expect(excerpt).toContain('ninety days');
  expect(model.calls.find((call) => call.text.includes(excerpt))?.text.length).toBeLessThan(2000);
});

test('an agent can search the index that its job file names, and no other', async ({ user, model }) => {
  await indexRows(user, talk('private', 'user: I dislike anchovies.'), 'other');
  const { job } = await indexRows(user, CHATS);
  setUp(user, { index: 'out' });
  const agent = script(model, [
    [['index__search', { query: 'anchovies' }]],
    [['index__show', { job, index: 200 }]],
  ]);
  const run = await user.stint(AGENT);
  expect(run.code, run.stderr).toBe(0);
  expect(agent.call(1).text).toContain('Any pasta');
  expect(agent.call(1).text).not.toContain('dislike');
  expect(agent.call(2).text).toContain('puttanesca');
});

test('a folder remembers its input, so that refreshing it takes --out alone', async ({ user }) => {
  expect((await user.stint('run --out out')).stderr).toContain('remembers no input');
  await indexRows(user, messages(2));
  user.write('in.jsonl', messages(3));
  expect((await user.stint('run --out out')).code).toBe(0);
  expect(user.results().length).toBe(3);
});
