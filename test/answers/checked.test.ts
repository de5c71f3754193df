import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { type Call, errors, reply } from '../simulator/index.js';
import { messages, numberOf, test } from '../support/product.js';

const example = (name: string) => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));
const feedbackIn = (call: Call) => /An earlier answer was rejected: (.*)/.exec(call.text)?.[1];

test('blank, cut-off, refused and unfilled answers are never successes', async ({ user, model }) => {
  const bad = [
    reply.empty(),
    reply.maxTokens(),
    reply.refusal(),
    reply.text('Dear [Your Name], hello.'),
    reply.stop('schema_enforcement_failed'),
  ];
  model.configure({ script: (call) => bad[numberOf(call)] });
  user.write('in.jsonl', messages(6));
  expect((await user.stint('run in.jsonl --out out')).code).toBe(4);

  expect(user.results().map((line) => line.error)).toEqual([
    'the answer was blank',
    'the answer was cut off at the output limit (--max-tokens)',
    'the model refused',
    'the answer has an unfilled placeholder, [Your Name]',
    'the model did not finish (schema_enforcement_failed)',
    null,
  ]);
  expect([0, 1, 2, 3, 4, 5].map((n) => model.calls.filter((call) => numberOf(call) === n).length)).toEqual([
    2, 3, 1, 2, 2, 1,
  ]);
});

test('a failing answer is retried in a fresh window with one line on why, then on the stronger model', async ({
  user,
  model,
}) => {
  const good = { order: 'A-1042', wants: 'replacement', evidence: 'Please send a new one' };
  model.configure({
    script(call) {
      if (!call.text.includes('A-1042'))
        return reply.json({ order: null, wants: 'Nothing', evidence: /<text>\n(\w+)/.exec(call.text)?.[1] });
      if (call.request.model === 'claude-sonnet-5-6') return reply.json(good);
      return reply.json(
        feedbackIn(call) ? { ...good, evidence: 'Kindly replace it' } : { ...good, wants: 'WRONGLY' },
      );
    },
  });
  const run = await user.stint([
    'run',
    example('tickets.csv'),
    '--job',
    example('extract.yaml'),
    '--out',
    'out',
  ]);

  expect(run.code).toBe(0);
  expect(user.results().slice(0, 2)).toMatchObject([
    { id: '001', output: good },
    { output: { wants: 'nothing' } },
  ]);
  const tries = model.calls.filter((call) => call.text.includes('A-1042'));
  expect(tries.map((call) => [call.request.model, call.request.messages.length, feedbackIn(call)])).toEqual([
    ['claude-haiku-5-5', 1, undefined],
    ['claude-haiku-5-5', 1, expect.stringMatching(/^wants must be equal to one of the allowed values/)],
    ['claude-sonnet-5-6', 1, 'evidence must be quoted word for word from the record'],
  ]);
  expect(tries[1].body).not.toContain('WRONGLY');
  expect(tries[0].request).toMatchObject({
    thinking: { type: 'disabled' },
    output_config: { format: { type: 'json_schema' } },
  });
  expect(tries[2].request.output_config?.effort).toBe('low');
});

test('a key that may not use the fallback model pauses the job, and fails no record', async ({
  user,
  model,
}) => {
  model.configure({
    script: (call) => (call.request.model === 'claude-opus-5-6' ? errors.permission() : reply.empty()),
  });
  user.write('in.jsonl', messages(2));
  const run = await user.stint('run in.jsonl --out out --fallback-model claude-opus-5-6 --json');
  expect(run).toMatchObject({ code: 5, json: { failed: 0, reason: { code: 'forbidden' } } });
});

test('a schema is validated by us when the server ignores it or refuses it, and changing it asks again', async ({
  user,
  model,
}) => {
  const job = (most: number) =>
    JSON.stringify({
      schema: { type: 'object', required: ['n'], properties: { n: { type: 'integer', maximum: most } } },
    });
  const answer = (call: Call) => reply.text(`Here you are:\n\`\`\`json\n{"n": ${numberOf(call)}}\n\`\`\``);
  model.configure({ compatible: true, script: answer });
  user.write('in.jsonl', messages(3));
  user.write('job.json', job(1));
  await user.stint('run in.jsonl --out out --job job.json');
  expect(user.results().map((line) => line.output ?? line.error)).toEqual([
    { n: 0 },
    { n: 1 },
    'n must be <= 1',
  ]);
  expect(model.calls[0].body).toContain('fits this JSON Schema');

  model.reset();
  model.configure({
    script: (call) =>
      call.request.output_config
        ? errors.http(400, { message: 'output_config: Extra inputs are not permitted' })
        : answer(call),
  });
  user.write('job.json', job(5));
  expect((await user.stint('run in.jsonl --out out --concurrency 1')).code).toBe(0);
  expect(model.calls.filter((call) => call.status === 200)).toHaveLength(3);
});

test('the classify and summarise examples run, and label counts are printed', async ({ user, model }) => {
  for (const name of ['classify', 'summarise']) {
    expect(
      (await user.stint(['run', example('tickets.csv'), '--job', example(`${name}.yaml`), '--out', name]))
        .code,
    ).toBe(0);
  }
  expect(
    user.results('classify').every((line) => ['billing', 'delivery', 'fault', 'other'].includes(line.output)),
  ).toBe(true);

  model.configure({
    script: (call) =>
      [reply.json({ label: 'late' }), reply.text('**On time.**'), reply.text('Late'), reply.text('maybe')][
        numberOf(call)
      ],
  });
  user.write('in.jsonl', messages(4));
  const run = await user.stint(['run', 'in.jsonl', '--out', 'out', '--labels', 'late, on time,lost']);
  expect(run).toMatchObject({ code: 4, stdout: expect.stringMatching(/Labels +2 late, 1 on time, 0 lost/) });
});

test("a person's edits are validated, stored as corrections, and outlive revisions", async ({
  user,
  model,
}) => {
  model.configure({
    script: (call) => (numberOf(call) === 2 ? errors.http(400) : reply.text(`Answer ${numberOf(call)}`)),
  });
  const rows = [...messages(4), { ...messages(1)[0], id: 'copy' }];
  user.write('in.jsonl', rows);
  user.write('job.yaml', 'checks:\n  - maxWords: 3\n');
  await user.stint('run in.jsonl --out out --job job.yaml');
  const edit = (outputs: Record<number, string>) =>
    user.write(
      'out/results.jsonl',
      user
        .results()
        .map((line) => `${JSON.stringify({ ...line, output: outputs[line.index] ?? line.output })}\r\n`)
        .join(''),
    );

  edit({ 0: 'Far too many words here', 2: 'By hand' });
  const refused = await user.stint('repair out --accept');
  expect(refused).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('the answer must have at most 3 words'),
  });
  expect(user.results()[2].output).toBe('By hand');

  edit({ 0: 'Mended' });
  expect(await user.stint('repair out --accept --json')).toMatchObject({
    code: 0,
    json: { state: 'complete', failed: 0 },
  });
  const outcomes = () => user.results().map((line) => [line.status, line.output]);
  expect(outcomes()).toEqual([
    ['ok', 'Mended'],
    ['ok', 'Answer 1'],
    ['ok', 'By hand'],
    ['ok', 'Answer 3'],
    ['duplicate', 'Mended'],
  ]);
  expect((await user.stint('search mended --json')).json).toHaveLength(2);
  expect(model.calls).toHaveLength(4);

  user.write('in.jsonl', [...messages(1, 9), ...rows]);
  await user.stint(['run', 'in.jsonl', '--out', 'out', '--rule', 'Be brief.']);
  expect(outcomes().map(([, output]) => output)).toEqual([
    'Answer 9',
    'Mended',
    'Answer 1',
    'By hand',
    'Answer 3',
    'Mended',
  ]);
  expect(model.calls.slice(4).map(numberOf).sort()).toEqual([1, 3, 9]);

  edit({ 0: 'Mended too' });
  user.write('in.jsonl', [...messages(1, 9), ...rows, ...messages(1, 8)]);
  expect((await user.stint('run in.jsonl --out out')).code).toBe(3);
  expect((await user.stint('repair out --accept')).stderr).toContain('set aside');
  await user.stint('run in.jsonl --out out');
  expect([user.results()[0].output, user.results()[6].output]).toEqual(['Mended too', 'Answer 8']);

  await user.stint('run in.jsonl --out out --drop-corrections');
  expect(user.results()[1].output).toBe('Answer 0');
});
