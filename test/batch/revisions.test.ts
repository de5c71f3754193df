import { cpSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { expect } from 'vitest';
import { expectCleanRun, stepper } from '../support/faults.js';
import { messages, numberOf, test } from '../support/product.js';

test('changed input makes a revision that pays only for what is new', async ({ user, model }) => {
  user.write('in.jsonl', messages(20));
  await user.stint('run in.jsonl --out out --concurrency 3');

  const reordered = messages(20).map(({ id, role, text }) => ({ text, role, id }));
  user.write('renamed.jsonl', reordered);
  const renamed = await user.stint('run renamed.jsonl --out out --concurrency 5');
  expect(renamed.stderr).toContain('0 added, 0 changed, 0 removed; 20 records answered from the ledger');
  expect(readdirSync(user.path('out/summaries'))).toEqual(['renamed.jsonl.md']);
  expect(model.calls).toHaveLength(20);

  user.write('renamed.jsonl', [
    ...messages(2, 100),
    { ...reordered[0], text: 'Now #50#.' },
    ...reordered.slice(1, 17),
  ]);
  const revised = await user.stint('run renamed.jsonl --out out --json');
  expect(revised.stderr).toMatch(/Revision 3 of job \w+: 2 added, 1 changed, 3 removed/);
  expect(revised.json).toMatchObject({ state: 'complete', total: 19, concurrency: 5 });
  expect(
    model.calls
      .slice(20)
      .map(numberOf)
      .sort((a, b) => a - b),
  ).toEqual([50, 100, 101]);
  expect(
    user
      .results()
      .map((line) => line.id)
      .slice(0, 4),
  ).toEqual(['m100', 'm101', 'm0', 'm1']);
});

test('a changed prompt, variable or model never gets a stale answer, and the folder remembers each', async ({
  user,
  model,
}) => {
  user.write('in.jsonl', [{ text: 'Bonjour', 'Target Language': 'German' }]);
  await user.stint([
    'run',
    'in.jsonl',
    '--out',
    'out',
    '--prompt',
    'Put {{ text }} into {{ target_language }}.',
  ]);
  user.write('in.jsonl', [{ text: 'Bonjour', 'Target Language': 'Welsh' }]);
  await user.stint('run in.jsonl --out out');
  await user.stint('run in.jsonl --out out --model claude-sonnet-5-6');
  const again = await user.stint('run in.jsonl --out out');

  expect(again.stderr).toMatch(
    /Remembered .*: --prompt 'Put .*--model claude-sonnet-5-6\n.*Attached to job/s,
  );
  expect((await user.stint('run in.jsonl --out out --reset --estimate')).stdout).toContain(
    '1 call to claude-haiku-5-5',
  );
  expect(
    model.calls.map((call) => [
      call.request.model,
      /German|Welsh/.exec(call.text)?.[0],
      call.text.includes('Put '),
    ]),
  ).toEqual([
    ['claude-haiku-5-5', 'German', true],
    ['claude-haiku-5-5', 'Welsh', true],
    ['claude-sonnet-5-6', 'Welsh', true],
  ]);
});

test('resume uses the snapshot, whatever has become of the input', async ({ user, model }) => {
  const steps = stepper(model);
  user.write('in.jsonl', messages(100));
  await user.stint('run in.jsonl --out out --concurrency 2 --detach');
  await steps.advance(10);
  const pausing = user.start('pause out');
  await user.isSetTo('paused');
  steps.release();
  await pausing.done;
  user.write('in.jsonl', 'not even JSON');
  expect((await user.stint('resume out')).code).toBe(0);
  user.write('in.jsonl', messages(100));
  await expectCleanRun(user, model);
});

test("a finished job's folder can be moved, or deleted and written again for free, but a copy is refused", async ({
  user,
  model,
}) => {
  user.write('in.jsonl', messages(10));
  const both = await Promise.all([1, 2].map(() => user.stint('run in.jsonl --out out --json')));
  const { id } = both[0].json;
  expect(both[1].json).toMatchObject({ id, state: 'complete' });

  renameSync(user.path('out'), user.path('moved'));
  expect(await user.stint('run in.jsonl --out moved --json')).toMatchObject({
    code: 0,
    json: { id, out: user.path('moved') },
  });
  cpSync(user.path('moved'), user.path('copy'), { recursive: true });
  expect(await user.stint('run in.jsonl --out copy')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is a copy of'),
  });
  user.write('copy/.stint/job.json', '{"job":"0123456789ab"}');
  expect(await user.stint('run in.jsonl --out copy')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('this ledger did not write'),
  });

  rmSync(user.path('moved'), { recursive: true });
  expect(await user.stint('run in.jsonl --out moved --json')).toMatchObject({ code: 0, json: { id } });
  expect(model.calls).toHaveLength(10);
  await expectCleanRun(user, model, 'moved');
});
