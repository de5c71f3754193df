import { expect } from 'vitest';
import { Stint } from '../../library/index.js';
import { errors } from '../simulator/index.js';
import { messages, numberOf, test, type User } from '../support/product.js';

const RUN = 'run in.jsonl --out out --json';

const storedRows = async (user: User, id: string) =>
  (
    await user.sql(
      `select count(*)::int from stint.records join stint.passes on passes.id = pass_id
        join stint.revisions on revisions.id = revision_id where job_id = $1`,
      [id],
    )
  )[0].count;

const exported = async (user: User, revision: number) =>
  (await user.stint(`export out --format jsonl --revision ${revision}`)).stdout;

test('old revisions store only what differs, and read as they did, through a correction too', async ({
  user,
  model,
}) => {
  model.configure({ script: (call) => (numberOf(call) === 7 ? errors.invalidRequest() : undefined) });
  const first = [...messages(1100), { ...messages(1, 3)[0], id: 'copy' }, { id: 'blank', text: '' }];
  const second = [...messages(1, 5000), ...first];
  const third = second.toSpliced(500, 2, ...messages(1, 6000));
  const exports: string[] = [];
  let id = '';
  for (const input of [first, second, third]) {
    user.write('in.jsonl', input);
    ({ id } = (await user.stint(`${RUN} --concurrency 32`)).json);
    exports.push(await exported(user, exports.length + 1));
  }
  expect(exports[0].split('\n')).toHaveLength(first.length + 1);
  // The failed record stays in each, and the two that the third dropped stay in the second.
  expect(await storedRows(user, id)).toBe(third.length + 4);
  expect([await exported(user, 1), await exported(user, 2)]).toEqual(exports.slice(0, 2));
  expect((await user.stint('revisions out --json')).json.map(({ changes }) => changes)).toEqual([
    null,
    { added: 1, changed: 0, removed: 0 },
    { added: 1, changed: 0, removed: 2 },
  ]);
  expect((await user.stint('window out 1050 --revision 1')).stdout).toContain('#1050#');

  user.write(
    'out/results.jsonl',
    user.read('out/results.jsonl').replace(/("id":"m20".*?"output":")[^"]*/, '$1Mine.'),
  );
  await user.stint('verify out');
  await user.stint('repair out --accept');
  expect(await exported(user, 3)).toContain('Mine.');
  expect([await exported(user, 1), await exported(user, 2)]).toEqual(exports.slice(0, 2));
  expect((await user.stint('delete out --yes')).code).toBe(0);
});

test("a step's rows are shared too, and keep their lineage when a record is inserted before them", async ({
  user,
}) => {
  user.write(
    'job.yaml',
    'steps:\n  - { name: a, prompt: "Sum up {{ text }}" }\n  - { name: b, prompt: "Shorten {{ a }}" }\n',
  );
  user.write('in.jsonl', messages(10));
  const { id } = (await user.stint(`${RUN} --job job.yaml`)).json;
  const [before, rows] = [user.results(), await storedRows(user, id)];
  user.write('in.jsonl', [...messages(1, 50), ...messages(10)]);
  await user.stint(RUN);

  expect(await storedRows(user, id)).toBe(1.1 * rows);
  const stint = new Stint({ env: { ...process.env, ...user.env } });
  const job = await stint.job(id);
  const read = [];
  for await (const result of job.results({ revision: 1 })) read.push(result);
  await stint.close();
  expect(before[9].from).toEqual([9]);
  expect(read).toEqual(before);
});

test('pruning frees old revisions and windows, and leaves the job whole with nothing to buy', async ({
  user,
  model,
}) => {
  for (const from of [0, 10]) {
    user.write('in.jsonl', messages(20, from));
    await user.stint(RUN);
  }
  expect(await user.stint('prune out')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/would remove 1 revision and 10 windows.*Before.*After.*--yes/s),
  });
  const pruned = (await user.stint('prune out --yes --json')).json;
  expect(pruned).toMatchObject({ revisions: 1, windows: 10 });
  expect(pruned.after.text).toBeLessThan(pruned.before.text);
  expect(pruned.after.answers).toBe(pruned.before.answers);
  expect((await user.stint('window out 0')).stdout).toContain('#10#');

  expect((await user.stint('prune out --windows --yes --json')).json).toMatchObject({
    revisions: 0,
    windows: 20,
  });
  expect((await user.stint('window out 0')).stderr).toContain('pruned');
  expect((await user.stint('report out')).code).toBe(0);
  expect(await exported(user, 2)).toContain('#29#');
  user.write('in.jsonl', messages(30));
  expect((await user.stint(RUN)).json).toMatchObject({ state: 'complete', revision: 3, ok: 30 });
  expect(model.calls).toHaveLength(30);
});
