import { appendFileSync, readdirSync, rmSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { expect } from 'vitest';
import type { Simulator } from '../simulator/index.js';
import { expectCleanRun, kill, stepper } from '../support/faults.js';
import { messages, test, type User } from '../support/product.js';
import { until } from '../support/wait.js';

const RUN = 'run in.jsonl --out out --concurrency 4';
const RESULTS = 'out/results.jsonl';

/** A job that is paused part of the way through. */
async function halfDone(user: User, model: Simulator) {
  const steps = stepper(model);
  user.write('in.jsonl', messages(200));
  const run = user.start(RUN);
  await steps.advancePast(50);
  await until(() => run.output.stderr.includes('records ('));
  // As from a wrapper that passes the terminal's signal on.
  run.child.kill('SIGINT');
  await setImmediate();
  run.child.kill('SIGINT');
  await user.isSetTo('paused');
  steps.release();
  expect((await run.done).code).toBe(5);
}

test('each kind of damage halts a resume with no model call, and says what was claimed and found', async ({
  user,
  model,
}) => {
  await halfDone(user, model);
  const calls = model.calls.length;
  const whole = user.read(RESULTS);
  const lines = whole.split(/(?<=\n)/);
  const damages = [
    [
      whole.replace('"id":"m30"', '"id":"x30"'),
      {
        record: 30,
        problem: 'line changed',
        claimed: expect.stringContaining('"m30"'),
        found: expect.stringContaining('"x30"'),
      },
    ],
    [
      lines.toSpliced(20, 1).join(''),
      { record: 20, problem: 'line missing', found: 'the line of record 21' },
    ],
    [lines.slice(0, 45).join(''), { record: 45, problem: 'file cut short' }],
    [null, { record: null, problem: 'file missing', found: 'no file' }],
    [
      `${whole}{"note":"all done"}\n`,
      { record: lines.length, problem: 'bytes that this job did not write', found: '{"note":"all done"}' },
    ],
  ] as const;

  for (const [damaged, expected] of damages) {
    if (damaged === null) rmSync(user.path(RESULTS));
    else user.write(RESULTS, damaged);
    const resumed = await user.stint('resume out --json');
    expect(resumed.code).toBe(3);
    expect(resumed.json.checkpoint).toMatchObject({
      verdict: 'halted',
      cursor: lines.length,
      discrepancies: [{ file: 'results.jsonl', ...expected }],
    });
    expect(resumed.stderr).toContain(`Discrepancy in results.jsonl`);
    expect(user.exists(RESULTS) ? user.read(RESULTS) : null).toBe(damaged);
  }
  expect(model.calls).toHaveLength(calls);
  expect(user.progress().state).toBe('halted');
  expect(await user.stint('list --json')).toMatchObject({ json: [{ state: 'halted' }] });

  const repaired = await user.stint('repair out');
  expect(repaired.code).toBe(0);
  expect(user.read(`out/found/${readdirSync(user.path('out/found'))[0]}/results.jsonl`)).toContain(
    'all done',
  );
  await user.reaches('complete');
  expect(model.calls).toHaveLength(200);
  await expectCleanRun(user, model);
});

test('damage done while everything is down is found before any call', async ({ user, model }) => {
  const steps = stepper(model);
  user.write('in.jsonl', messages(200));
  await user.stint(`${RUN} --detach`);
  await steps.advancePast(50);
  await until(() => user.progress().cursor >= 50 && model.inFlight === 4);
  const { supervisor, postgres, temporal, workers } = (await user.stack()).pids;
  kill([supervisor, postgres, temporal, ...workers]);
  steps.release();
  user.write(
    'out/summaries/in.jsonl.md',
    user.read('out/summaries/in.jsonl.md').replace('[7] assistant', '[7] Assistant'),
  );
  const calls = model.calls.length;

  const run = await user.stint(RUN);
  expect(run.code).toBe(3);
  expect(run.said).toContain('summaries/in.jsonl.md, record 7: line changed');
  expect(model.calls).toHaveLength(calls);
});

test("a crash's torn tail needs nobody", async ({ user, model }) => {
  await halfDone(user, model);
  // The ledger as it is when a crash comes between writing lines and advancing the cursor.
  await user.sql(
    `with job as (select id from stint.jobs where out = $1), generation as (
      update stint.generations set cursor = 0, checked = 0 where job_id = (select id from job) returning id)
    update stint.files set records = 0, bytes = 0, hash = '', tail = '', checked_bytes = 0, checked_hash = ''
    where generation_id in (select id from generation)`,
    [user.path('out')],
  );
  const torn = Buffer.from(user.read(RESULTS).slice(0, -30)).fill(0, 512, 1024);
  user.write(RESULTS, torn);
  appendFileSync(user.path('out/summaries/in.jsonl.md'), Buffer.alloc(1 << 16));

  const resumed = await user.stint('resume out');
  expect(resumed.stderr).toMatch(/bytes of an unfinished write.*\n.*ready to resume from record 0/);
  expect(resumed.code).toBe(0);
  expect(model.calls).toHaveLength(200);
  await expectCleanRun(user, model);
});

test('damage to a running job halts it, and nothing is written over', async ({ user, model }) => {
  const steps = stepper(model);
  user.write('in.jsonl', messages(2000));
  const run = user.start(RUN);
  await steps.advancePast(40);
  await until(() => user.progress().cursor >= 40);
  appendFileSync(user.path(RESULTS), 'somebody else\n');
  model.configure({ latency: 50 });
  steps.release();

  expect((await run.done).code).toBe(3);
  expect(user.read(RESULTS)).toMatch(/somebody else\n$/);
  expect(user.progress().done).toBeLessThan(2000);
});

test('verify halts a finished job whose files or ledger were changed, and repair makes no call', async ({
  user,
  model,
}) => {
  user.write('in.jsonl', messages(30));
  const { id } = (await user.stint(`${RUN} --json`)).json;
  expect(await user.stint('verify out')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('all 30 records are on disk'),
  });

  appendFileSync(user.path(RESULTS), Buffer.alloc(1));
  await user.sql(
    'update stint.passes set ok = 29, failed = 1 where revision_id in (select id from stint.revisions where job_id = $1)',
    [id],
  );
  const verified = await user.stint('verify out --json');
  expect(verified.code).toBe(3);
  expect(verified.json.discrepancies).toMatchObject([
    { file: 'results.jsonl', found: '\\x00' },
    { file: 'ledger', problem: 'the counts do not add up' },
  ]);
  expect(await user.stint('repair out --json')).toMatchObject({
    code: 0,
    json: { state: 'complete', ok: 30, failed: 0 },
  });
  expect(model.calls).toHaveLength(30);
  await expectCleanRun(user, model);
});

test('repair leaves a paused job paused', async ({ user, model }) => {
  await halfDone(user, model);
  const [calls, whole] = [model.calls.length, user.read(RESULTS)];
  rmSync(user.path('out'), { recursive: true });
  expect(await user.stint('repair out --json')).toMatchObject({ code: 0, json: { state: 'paused' } });
  expect(user.read(RESULTS)).toBe(whole);
  expect(model.calls).toHaveLength(calls);
});

test('a large job resumes by the hashes of its files, and audits its ledger beside the calls', async ({
  user,
  model,
}) => {
  const steps = stepper(model);
  const copies = messages(2500).map((row) => ({ ...row, text: 'Parcel #0# is late.' }));
  user.write('in.jsonl', [...copies, ...messages(200, 2500)]);
  const { id } = (await user.stint(`${RUN} --detach --json`)).json;
  await steps.advance(8);
  await until(() => user.progress().cursor >= 2500);
  const paused = user.stint('pause out');
  await user.isSetTo('paused');
  steps.release();
  await paused;
  await user.stint('verify out');
  const [calls, whole] = [model.calls.length, user.read(RESULTS)];

  user.write(RESULTS, whole.replace('"id":"m30"', '"id":"x30"'));
  expect((await user.stint('resume out --json')).json.checkpoint.discrepancies).toMatchObject([
    { file: 'results.jsonl', record: 30, problem: 'line changed' },
  ]);
  expect(model.calls).toHaveLength(calls);

  user.write(RESULTS, whole);
  await user.sql(`update stint.answers set output = '"Altered."' where job_id = $1`, [id]);
  // The job must outlast one spell of publishing.
  model.configure({ latency: 1000 });
  expect((await user.stint('resume out --json')).json).toMatchObject({
    state: 'halted',
    checkpoint: { trigger: 'audit' },
  });
  expect(model.calls.length).toBeGreaterThan(calls);
});
