import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { defaultAnswer, errors, reply } from '../simulator/index.js';
import { messages, numberOf, test } from '../support/product.js';
import { gate, until } from '../support/wait.js';

test('every record gets one line, in input order, whatever order the answers come in', async ({
  user,
  model,
}) => {
  // Ids repeat, and each row must still keep its own answer.
  const rows = messages(300).map((row, index) => ({ ...row, id: `m${index % 250}` }));
  model.configure({ latency: (call) => (numberOf(call) * 37) % 20 });
  user.write('in.jsonl.gz', gzipSync(rows.map((row) => `${JSON.stringify(row)}\n`).join('')));
  const run = await user.stint('run in.jsonl.gz --out out --concurrency 8 --json');

  expect(run.code).toBe(0);
  expect(run.json).toMatchObject({
    state: 'complete',
    total: 300,
    ok: 300,
    cursor: 300,
    model: 'claude-haiku-5-5',
  });
  const answers = new Map(model.calls.map((call) => [numberOf(call), defaultAnswer(call.text)]));
  expect(user.read('out/results.jsonl')).toBe(
    rows
      .map(({ id }, index) => ({
        index,
        id,
        source: 'in.jsonl.gz',
        status: 'ok',
        output: answers.get(index),
        duplicateOf: null,
        error: null,
      }))
      .map((line) => `${JSON.stringify(line)}\n`)
      .join(''),
  );
  expect(model.calls).toHaveLength(300);
  expect(model.peakInFlight).toBeLessThanOrEqual(8);
  expect(user.progress()).toMatchObject({ job: run.json.id, state: 'complete', cursor: 300 });
});

test('five ids that share one text get five lines from one call, and an empty record gets none', async ({
  user,
  model,
}) => {
  model.configure({ script: () => reply.text('Asks how to\nrotate <the> key.') });
  const same = [0, 1, 2, 3, 4].map((n) => ({ id: `s${n}`, role: 'user', text: 'How do I rotate the key?' }));
  user.write('in.jsonl', [...same, { id: 's0', role: 'assistant', text: ' ' }]);
  const run = await user.stint('run in.jsonl --out out');

  expect(model.calls).toHaveLength(1);
  expect(run.stderr).toContain('An id is used by more than one record: "s0"');
  expect(user.results().map((line) => [line.id, line.status, line.duplicateOf, line.output])).toEqual([
    ['s0', 'ok', null, 'Asks how to\nrotate <the> key.'],
    ...[1, 2, 3, 4].map((n) => [`s${n}`, 'duplicate', 0, 'Asks how to\nrotate <the> key.']),
    ['s0', 'empty', null, null],
  ]);
  expect(user.read('out/summaries/in.jsonl.md').split('\n')).toEqual([
    '[0] user: Asks how to rotate \\<the> key.',
    ...[1, 2, 3, 4].map((n) => `[${n}] user: Duplicate of record [0] (Asks how to rotate \\<the> key.)`),
    '[5] assistant: (empty)',
    '',
  ]);
});

test('the files grow while the job runs, and stop at the first unfinished record', async ({
  user,
  model,
}) => {
  const held = gate();
  model.configure({ script: (call) => (numberOf(call) === 40 ? held.opened : undefined) });
  user.write('in.jsonl', messages(60));
  const run = user.start('run in.jsonl --out out');

  await until(() => user.progress().cursor === 40);
  expect(user.results()).toHaveLength(40);
  expect(user.read('out/summaries/in.jsonl.md').split('\n')).toHaveLength(41);
  await until(() => run.output.stderr.includes('59/60 records (98%)'));
  held.open();
  expect((await run.done).code).toBe(0);
});

test('when 21 of 100 fail, status, files and exit code say 79 and 21, and retry sends only those', async ({
  user,
  model,
}) => {
  model.configure({ script: (call) => (numberOf(call) < 20 ? errors.http(400) : undefined) });
  user.write('in.jsonl', [...messages(79, 20), ...messages(20), { ...messages(1)[0], id: 'copy' }]);
  const run = await user.stint('run in.jsonl --out out --json');

  expect(run.code).toBe(4);
  expect(run.json).toMatchObject({ state: 'complete', ok: 79, failed: 21 });
  expect(user.progress()).toMatchObject({ ok: 79, failed: 21 });
  expect(user.results().filter((line) => line.status === 'failed')).toHaveLength(21);
  expect(user.results()[99]).toMatchObject({
    status: 'failed',
    duplicateOf: 79,
    error: expect.stringContaining('400'),
  });
  expect(await user.stint('status out')).toMatchObject({
    code: 4,
    stdout: expect.stringContaining('79 ok, 21 failed'),
  });
  expect(model.calls).toHaveLength(99);

  const held = gate();
  const before = user.read('out/results.jsonl');
  model.configure({ script: () => held.opened });
  const retry = user.start('retry out --json');
  await model.waitForCalls(100);
  expect(user.read('out/results.jsonl')).toBe(before);
  held.open();
  expect(await retry.done).toMatchObject({ code: 0, json: { ok: 99, duplicate: 1, failed: 0 } });
  expect(
    model.calls
      .slice(99)
      .map(numberOf)
      .sort((a, b) => a - b),
  ).toEqual([...Array(20).keys()]);
  expect(user.results().map((line) => line.status)).toEqual([...Array(99).fill('ok'), 'duplicate']);
});

test('NUL, lone surrogates and Unicode line separators survive in ids, text, answers and errors', async ({
  user,
  model,
}) => {
  const odd = 'a\u0000b\ud83dc\u2028d\u2029e\u0085f\u001b[31m';
  model.configure({
    script: (call) => (call.text.includes('refuse') ? errors.http(400, { message: odd }) : reply.text(odd)),
  });
  user.write('in.jsonl', [
    { id: odd, role: odd, text: `${odd} keep` },
    { id: '\u0001"x"', text: `${odd} refuse` },
  ]);
  expect((await user.stint('run in.jsonl --out out')).code).toBe(4);

  const [kept, refused] = user.results();
  expect(kept).toMatchObject({ id: odd, output: odd });
  expect(refused).toMatchObject({ id: '\u0001"x"', error: expect.stringContaining('a\ufffdb\ufffdc d e f') });
  expect(model.calls[0].text).toContain(odd.toWellFormed());
  for (const file of ['results.jsonl', 'summaries/in.jsonl.md']) {
    expect(user.read(`out/${file}`).split(/[\p{Cc}\u2028\u2029]/u)).toHaveLength(3);
  }
  expect((await user.stint('status out')).stdout).not.toContain('\u001b');
});

// A small job is done within its first activity, and a larger one passes each step through Temporal.
test.for([
  { records: 1, activity: 'startBatch' },
  { records: 40, activity: 'nextBatchAction' },
])(
  'a 4 MB answer is published, and Temporal holds no record or answer (records: $records)',
  async ({ records, activity }, { user, model }) => {
    const long = `ANSWER${' word'.repeat(800_000)}`;
    model.configure({
      script: ({ request }) =>
        reply.text(JSON.stringify(request).includes('PRIVATE-TEXT-0') ? long : 'ANSWER', {
          ignoreMaxTokens: true,
        }),
    });
    user.write(
      'in.jsonl',
      Array.from({ length: records }, (_, at) => ({ id: `PRIVATE-ID-${at}`, text: `PRIVATE-TEXT-${at}` })),
    );
    const run = await user.stint('run in.jsonl --out out --json');
    expect(user.results()[0].output === long).toBe(true);

    const history = await user.temporal((client) =>
      client.workflow.getHandle(run.json.workflowId).fetchHistory(),
    );
    const proto = (await import('@temporalio/proto')).default;
    const bytes = Buffer.from(proto.temporal.api.history.v1.History.encode(history).finish()).toString();
    expect(bytes).toContain(activity);
    expect(bytes).not.toMatch(/PRIVATE|ANSWER/);
  },
);
