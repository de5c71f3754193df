import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { expect } from 'vitest';
import { fromCell } from '../../core/eval/values.js';
import { mcNemarExact, wilsonInterval } from '../../core/statistics.js';
import { reply, type Simulator } from '../simulator/index.js';
import { messages, numberOf, test, type User } from '../support/product.js';

const RUN = 'run in.jsonl --text-field text --labels late,lost';

/** Twenty records, of which the first twelve are late. */
function writeInput(user: User) {
  user.write(
    'in.jsonl',
    messages(20).map((row, n) => ({ ...row, 'Gold Label': n < 12 ? 'Late ' : 'LOST' })),
  );
}

/** The model is right but for these records. The second list is for a prompt that says "Carefully". */
function answerWrongly(model: Simulator, wrong: number[], carefully = wrong, refused = -1) {
  model.configure({
    script(call) {
      const n = numberOf(call);
      const isWrong = (call.text.includes('Carefully') ? carefully : wrong).includes(n);
      return n === refused ? reply.refusal() : reply.json({ label: n < 12 !== isWrong ? 'late' : 'lost' });
    },
  });
}

// The intervals are from Newcombe, Statistics in Medicine 17 (1998), table II.
test.for([
  [81, 263, 0.2553, 0.3662],
  [15, 148, 0.0624, 0.1605],
  [0, 20, 0, 0.1611],
  [1, 29, 0.0061, 0.1718],
])("Wilson's interval for %i of %i", ([successes, trials, low, high]) => {
  expect(wilsonInterval(successes, trials)).toEqual([expect.closeTo(low, 4), expect.closeTo(high, 4)]);
});

test("McNemar's exact test agrees with the binomial tail in whole numbers", () => {
  for (const [better, worse] of [
    [0, 0],
    [5, 0],
    [9, 1],
    [7, 7],
    [3, 12],
    [700, 620],
  ]) {
    let [ways, tail] = [1n, 0n];
    for (let k = 0; k <= Math.min(better, worse); k++) {
      tail += ways;
      ways = (ways * BigInt(better + worse - k)) / BigInt(k + 1);
    }
    const exact = Number((2n * tail * 10n ** 15n) >> BigInt(better + worse)) / 1e15;
    expect(mcNemarExact(better, worse)).toBeCloseTo(Math.min(1, exact), 10);
  }
});

test.for([
  ['Card arrival', { enum: ['card_arrival', 'other'] }, 'card_arrival'],
  ['Yes', { type: 'boolean' }, true],
  ['TRUE', { enum: ['yes', 'no'] }, 'yes'],
  ['+1', { enum: [-1, 0, 1] }, 1],
  ['C', { type: 'string', enum: ['C++', 'C#'] }, 'C'],
  [false, { type: 'string', enum: ['yes', 'no'] }, 'no'],
  ['5.0', { type: 'number' }, 5],
  ['007', { type: 'string' }, '007'],
  ['a; b', { type: 'array', items: { type: 'string' } }, ['a', 'b']],
  ['["a, b"]', { type: 'array' }, ['a, b']],
])('the cell %j is read as the answer it stands for', ([cell, shape, value]) => {
  expect(fromCell(cell, shape)).toEqual(value);
});

test('answers are scored against a column that was never sent', async ({ user, model }) => {
  writeInput(user);
  answerWrongly(model, [0, 1, 2, 19], [], 18);
  await user.stint(`${RUN} --out out`);
  expect(model.calls.some(({ body }) => body.includes('LOST'))).toBe(false);
  const scored = {
    total: 20,
    correct: 15,
    accuracy: 0.75,
    interval: [expect.closeTo(0.5313, 4), expect.closeTo(0.8881, 4)],
    failed: 1,
    labels: [
      { label: 'late', support: 12, precision: 9 / 10, recall: 9 / 12 },
      { label: 'lost', support: 8, precision: 6 / 9, recall: 6 / 8 },
    ],
  };
  const { json } = await user.stint('eval out --truth gold_label --json');
  expect(json).toMatchObject(scored);
  expect(json.confusions[0]).toMatchObject({
    truth: 'late',
    answer: 'lost',
    count: 3,
    examples: [{ id: 'm0' }, {}, {}],
  });
  expect((await user.stint(['eval', 'out', '--truth', 'Gold Label'])).stdout).toContain(
    'Accuracy 75.0%: 15 of 20',
  );

  // A person's corrections do not raise the model's score.
  const lines = user.results().map((line) => ({ ...line, output: line.index < 12 ? 'late' : 'lost' }));
  user.write('out/results.jsonl', lines);
  await user.stint('repair out --accept');
  expect(user.results()[0]).toMatchObject({ output: 'late', corrected: true });
  expect((await user.stint('eval out --truth gold_label --json')).json).toMatchObject(scored);

  expect((await user.stint('eval out --truth gold')).stderr).toContain('Did you mean');
  expect((await user.stint('eval out --truth role')).stderr).toContain('No truth is one of the answers');
  expect((await user.stint('eval out')).code).toBe(2);
  await user.stint(`${RUN} --out out --prompt Carefully`);
  expect((await user.stint('eval out --truth gold_label')).stderr).toContain('5 corrected rows');
  await user.stint([...RUN.split(' '), '--out', 'leaky', '--prompt', 'Label {{ text }} {{ gold_label }}']);
  expect((await user.stint('eval leaky --truth gold_label --json')).json.error.code).toBe('truth-was-shown');
});

test('two samples, and two revisions, are compared on the same records', async ({ user, model }) => {
  writeInput(user);
  answerWrongly(model, [0, 1, 2, 3, 4, 5, 6, 7, 8], [19]);
  const ids: string[] = [];
  for (const flags of ['--model claude-sonnet-5-5', '--prompt Carefully'])
    ids.push((await user.stint(`${RUN} --out trial --sample 20 --json ${flags}`)).json.id);
  const { against } = (await user.stint(`eval ${ids[1]} --truth gold_label --against ${ids[0]} --json`)).json;
  expect(against).toMatchObject({
    shared: 20,
    agreed: 10,
    better: 9,
    worse: 1,
    p: expect.closeTo(22 / 1024, 9),
  });
  expect([against.own.accuracy, against.other.accuracy]).toEqual([0.95, 0.55]);
  const spent = (await user.stint(`status ${ids[0]} --json`)).json.spend.dollars;
  expect(against.other.dollars).toBeCloseTo(spent, 8);
  expect(against.own.dollars).toBeLessThan(spent);

  await user.stint(`${RUN} --out out`);
  await user.stint(`${RUN} --out out --prompt Carefully`);
  const plain = (await user.stint('eval out --against 1 --json')).json.against;
  expect(plain).toMatchObject({ agreement: 0.5, p: null, own: { dollars: against.own.dollars } });
  expect(plain.differences[0]).toMatchObject({ id: 'm0', answer: 'late', other: 'lost' });
  expect((await user.stint(`eval out --against ${ids[1]}`)).stderr).toContain('--fresh');
});

test('each field of a JSON answer is scored', async ({ user, model }) => {
  const properties = { depot: { type: 'integer' }, urgent: { type: 'boolean' } };
  user.write(
    'job.yaml',
    JSON.stringify({
      schema: { type: 'object', required: ['depot', 'urgent'], properties },
      input: { textField: 'text' },
    }),
  );
  user.write(
    'in.csv',
    'text,depot,Rush\nParcel #1#,1,TRUE\nParcel #2#,2.0,no\nParcel #3#,9,yes\nParcel #4#,,\n',
  );
  model.configure({ script: (call) => reply.json({ depot: numberOf(call), urgent: true }) });
  await user.stint('run in.csv --job job.yaml --out out');
  expect((await user.stint('eval out --truth depot --truth urgent=Rush --json')).json).toMatchObject({
    total: 3,
    correct: 1,
    fields: [
      { field: 'depot', correct: 2, confusions: [{ truth: 9, answer: 3 }] },
      {
        field: 'urgent',
        correct: 2,
        labels: [
          { label: 'true', recall: 1 },
          { label: 'false', recall: 0 },
        ],
      },
    ],
  });
  expect((await user.stint('eval out --truth Rush')).stderr).toContain('--truth depot=Rush');
});

test('a review sheet is seeded, and gives scores and corrections however it is saved', async ({
  user,
  model,
}) => {
  user.write('in.jsonl', messages(20));
  answerWrongly(model, []);
  await user.stint(`${RUN},stolen --out out`);
  for (const name of ['a.csv', 'b.csv', 'c.xlsx'])
    expect((await user.stint(`eval out --sample 6 --out ${name}`)).code).toBe(0);
  expect(user.read('a.csv')).toBe(user.read('b.csv'));
  expect((await user.stint('eval out --from c.xlsx')).stderr).toContain('no row is marked');
  expect((await user.stint('eval out --sample 6 --out a.csv')).stderr).toContain('exists');

  const rows = parse<Record<string, string>>(user.read('a.csv'), { bom: true, columns: true });
  const opposite = rows[0].answer === 'late' ? 'lost' : 'late';
  const marks = [
    { truth: opposite.toUpperCase() },
    { correct: 'Y' },
    { correct: 'yes ' },
    { correct: 'TRUE' },
    { correct: 'no' },
    {},
  ];
  const marked = rows.map((row, at) => ({ ...row, ...marks[at], notes: 'seen' })).reverse();
  user.write('a.csv', stringify(marked, { header: true, delimiter: ';', record_delimiter: 'windows' }));
  expect((await user.stint('eval out --from a.csv --json')).json).toMatchObject({ total: 5, correct: 3 });

  const corrected = await user.stint('correct out a.csv');
  expect(corrected.code, corrected.said).toBe(0);
  expect(user.results().filter((line) => line.corrected)).toMatchObject([
    { id: rows[0].id, output: opposite },
  ]);
  expect((await user.stint('eval out --from a.csv --json')).json).toMatchObject({ total: 5, correct: 3 });
  expect(model.calls).toHaveLength(20);

  user.write('b.csv', stringify([{ ...rows[1], truth: 'eaten' }], { header: true }));
  expect((await user.stint('correct out b.csv')).stderr).toContain('must be one of: late, lost');
  answerWrongly(model, [], [Number(rows[4].id.slice(1))]);
  await user.stint(`${RUN},stolen --out out --prompt Carefully`);
  expect((await user.stint('eval out --from a.csv')).stderr).toContain('marked wrong with nothing under');
  expect((await user.stint('correct out in.jsonl')).stderr).toContain('no `row` value');
});
