import { expect } from 'vitest';
import { type Call, errors, reply } from '../simulator/index.js';
import { messages, numberOf, test } from '../support/product.js';

const textIn = (call: Call) => /<text>\n(.*)\n<\/text>/s.exec(call.text)?.[1] ?? '';
const isMerge = (call: Call) => call.text.includes('Combine them into one answer');
const rowsOf = ({ stdout }) => stdout.trimEnd().split('\n').map(JSON.parse);
const LONG = Array.from({ length: 120 }, (_, n) => `Clause ${n} binds both parties.`).join('\n\n');

test('a long record under a prompt is joined whole, and --combine merge gives an answer of its own', async ({
  user,
  model,
}) => {
  model.configure({
    script: (call) =>
      reply.text(
        isMerge(call)
          ? 'Merged.'
          : textIn(call)
              .toUpperCase()
              .slice(0, call.text.includes('joined') ? undefined : 9),
      ),
  });
  user.write('in.jsonl', [{ text: LONG }, { text: 'Short.' }]);
  const run = (...more: string[]) =>
    user.stint(['run', 'in.jsonl', '--prompt', 'Shout: {{ text }}', '--window-tokens', '1000', ...more]);
  const outputs = (out?: string) => user.results(out).map((line) => line.output);

  expect((await run('--out', 'out')).code).toBe(0);
  expect(outputs()).toEqual([LONG.toUpperCase(), 'SHORT.']);
  expect(model.calls.filter(isMerge)).toEqual([]);

  await run('--out', 'out', '--combine', 'merge');
  expect(outputs()).toEqual(['Merged.', 'SHORT.']);
  const calls = model.calls.length;
  await run('--out', 'other');
  await run('--out', 'out', '--combine', 'join');
  expect([outputs('other')[0], outputs()[0]]).toEqual([LONG.toUpperCase(), LONG.toUpperCase()]);
  expect(model.calls).toHaveLength(calls);
  expect(model.calls.filter((call) => textIn(call) === 'Short.')).toHaveLength(1);
});

test("a schema's lists are concatenated in code, and only its other values are merged by the model", async ({
  user,
  model,
}) => {
  const schema = {
    type: 'object',
    required: ['title', 'clauses', 'tags'],
    properties: {
      title: { type: 'string' },
      clauses: { type: 'array', items: { type: 'integer' } },
      tags: { type: 'array', uniqueItems: true },
      best: { type: 'array', maxItems: 1 },
    },
  };
  model.configure({
    script(call) {
      if (isMerge(call)) return reply.json({ title: 'Whole', clauses: [1], tags: [], best: ['all'] });
      const clauses = textIn(call).match(/\d+/g)?.map(Number) ?? [];
      if (clauses[0] === 0 && !call.text.includes('rejected'))
        return reply.json({ clauses: 'none', tags: [] });
      return reply.json({
        ...(clauses[0] === 0 && { title: 'Start' }),
        clauses,
        tags: ['law'],
        best: ['some'],
      });
    },
  });
  user.write('in.jsonl', [{ text: LONG }]);
  user.write('job.json', JSON.stringify({ schema, limits: { windowTokens: 1400 } }));
  await user.stint('run in.jsonl --out out --job job.json');
  expect(user.results()[0].output).toEqual({
    title: 'Whole',
    clauses: [...Array(120).keys()],
    tags: ['law'],
    best: ['all'],
  });
  expect(model.calls.filter(isMerge).map((call) => /\d/.test(textIn(call)))).toEqual([false]);
});

test("a fallback's answer is shown as such, and serves only jobs with that fallback", async ({
  user,
  model,
}) => {
  model.configure({
    script: (call) =>
      numberOf(call) === 1 && call.request.model === 'claude-haiku-5-5' ? reply.refusal() : undefined,
  });
  user.write('in.jsonl', messages(2));
  const run = await user.stint('run in.jsonl --out out --fallback-model claude-sonnet-5-6');
  expect(run.stdout).toMatch(/Answers +1 from the fallback model claude-sonnet-5-6, 1 from the job's model/);
  expect(rowsOf(await user.stint('export out --format jsonl'))).toMatchObject([
    { origin: 'model', model: 'claude-haiku-5-5' },
    { origin: 'fallback', model: 'claude-sonnet-5-6' },
  ]);

  await user.stint('run in.jsonl --out same --fallback-model claude-sonnet-5-6');
  expect(model.calls).toHaveLength(3);
  await user.stint('run in.jsonl --out plain');
  expect(user.results('plain').map((line) => line.status)).toEqual(['ok', 'failed']);
});

test("a pack is no larger than the API's limits on a schema allow", async ({ user, model }) => {
  const schema = { type: 'object', required: ['order'], properties: { order: { type: ['string', 'null'] } } };
  user.write('in.jsonl', messages(32));
  user.write('job.json', JSON.stringify({ schema }));
  await user.stint('run in.jsonl --out out --job job.json --pack 20');
  expect(
    model.calls.map((call) => [call.status, call.request.output_config?.format?.schema.required.length]),
  ).toEqual([
    [200, 16],
    [200, 16],
  ]);
});

test('a cut-off answer is asked for with a higher limit, unless the user set the limit', async ({
  user,
  model,
}) => {
  model.configure({ script: () => reply.text('word '.repeat(3000)) });
  user.write('in.jsonl', messages(1));
  expect((await user.stint('run in.jsonl --out set --max-tokens 100')).code).toBe(4);
  expect((await user.stint('run in.jsonl --out out --attempts 1')).code).toBe(0);
  expect(model.calls.map((call) => call.request.max_tokens)).toEqual([100, 2048, 8192]);
  expect(model.calls[2].text).toBe(model.calls[1].text);

  model.reset();
  model.configure({ script: () => reply.text('word '.repeat(9000)) });
  expect((await user.stint('run in.jsonl --out tight --fresh --budget 0.005')).code).toBe(4);
  expect(model.calls.map((call) => call.request.max_tokens)).toEqual([2048, 5000]);
});

test("a group's summary has the user's rules and room of its own, and says how many members failed", async ({
  user,
  model,
}) => {
  const isGroup = (call: Call) => call.text.includes('Summarise the whole');
  model.configure({
    script: (call) =>
      numberOf(call) === 2 ? errors.http(400) : isGroup(call) ? undefined : reply.text('Late.'),
  });
  user.write('in.jsonl', messages(4));
  await user.stint([
    'run',
    'in.jsonl',
    '--out',
    'out',
    '--group-by',
    'role',
    '--max-tokens',
    '10',
    '--rule',
    'Use Welsh.',
  ]);

  const groups = model.calls.filter(isGroup);
  expect(groups.map((call) => [call.stopReason, call.text.endsWith('- Use Welsh.')])).toEqual([
    ['end_turn', true],
    ['end_turn', true],
  ]);
  expect(groups.filter((call) => call.text.includes('1 more, which failed'))).toHaveLength(1);
  expect(user.read('out/index.md').match(/^- \[\w+\]|\d failed and left out/gm)).toEqual([
    '- [user]',
    '1 failed and left out',
    '- [assistant]',
  ]);
});

test('a group of labels is counted in code', async ({ user, model }) => {
  model.configure({ script: (call) => reply.text(numberOf(call) === 0 ? 'lost' : 'late') });
  user.write('in.jsonl', messages(6));
  expect((await user.stint('run in.jsonl --out out --group-by role --labels late,lost')).code).toBe(0);
  expect(user.read('out/index.md').match(/— .*/g)).toEqual(['— 2 late, 1 lost', '— 3 late']);
  expect(model.calls).toHaveLength(6);
});

test('a correction is marked wherever it is shown, under a new brief too', async ({ user }) => {
  user.write('in.jsonl', messages(2));
  await user.stint('run in.jsonl --out out');
  user.write('out/results.jsonl', user.results().with(0, { ...user.results()[0], output: 'Mended' }));
  await user.stint('repair out --accept');
  const run = await user.stint(['run', 'in.jsonl', '--out', 'out', '--prompt', 'Translate: {{ text }}']);

  expect(user.results().map((line) => line.corrected)).toEqual([true, undefined]);
  expect(rowsOf(await user.stint('export out --format jsonl')).map((row) => row.origin)).toEqual([
    'correction',
    'model',
  ]);
  await user.stint('report out --out report.html');
  const shown = [
    run.stdout,
    user.read('out/summaries/in.jsonl.md'),
    user.read('report.html'),
    (await user.stint('search mended --job out')).stdout,
    (await user.stint('run in.jsonl --out out --sample 2')).stdout,
  ];
  for (const text of shown) expect(text).toContain('corrected by a person');
});

test('a conversation that has left the input keeps its answers, and is never sent again', async ({
  user,
  model,
}) => {
  const chat = (uuid: string, ...texts: string[]) => ({
    uuid,
    name: uuid,
    chat_messages: texts.map((text, at) => ({ uuid: `${uuid}${at}`, sender: 'human', text })),
  });
  const [kept, gone] = [chat('kept', 'Plant the leeks.'), chat('gone', 'My secret.', 'Secret too #7#.')];
  model.configure({
    script: (call) => (numberOf(call) === 7 ? errors.http(400) : reply.text(`On ${textIn(call)}`)),
  });
  user.write('chats/conversations.json', JSON.stringify([kept, gone]));
  await user.stint('run chats --out out');
  const [before, entry] = [user.results(), user.read('out/index.md').split('\n')[1]];

  user.write('chats/conversations.json', JSON.stringify([kept]));
  model.reset();
  await user.stint(['run', 'chats', '--out', 'out', '--rule', 'Use Welsh.']);
  await user.stint('retry out');
  await user.stint('run chats --out out --fresh --model claude-sonnet-5-6');

  expect(model.calls.map((call) => /secret/i.test(call.text))).toEqual([false, false, false, false]);
  expect(user.results().slice(1)).toEqual([
    { ...before[1], earlierBrief: true },
    { ...before[2], error: expect.stringContaining('left the input') },
  ]);
  expect(user.read('out/index.md')).toContain(`${entry} (kept from an earlier brief)`);
  expect((await user.stint('run chats --out out --prune')).code).toBe(0);
});
