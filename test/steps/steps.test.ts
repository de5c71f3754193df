import { expect } from 'vitest';
import { reply } from '../simulator/index.js';
import { stepOf, themesReply } from '../simulator/themes.js';
import { openPage } from '../support/browser.js';
import { messages, numberOf } from '../support/product.js';
import { callCounter, EXAMPLE, filesOf, linesOf, RUN, test } from './support.js';

test('the example gives each step a file, and every line leads back to its records', async ({
  user,
  model,
}) => {
  const calls = callCounter(model);
  user.write('in.jsonl', messages(12));
  const estimate = await user.stint(`${RUN} --estimate`);
  expect(estimate.json.unknown).toContain('found');
  const run = await user.stint(RUN);
  expect(run.code, run.said).toBe(0);
  expect(calls()).toEqual({ triage: 12, found: 8, discover: 1, theme: 12, report: 4 });
  expect(run.json.steps.map(({ name, state, total }) => [name, state, total])).toEqual([
    ['triage', 'done', 12],
    ['found', 'done', 12],
    ['theme', 'done', 12],
    ['report', 'done', 4],
  ]);
  expect(linesOf(user, 'found').slice(0, 2)).toMatchObject([
    { id: 'm0', status: 'skipped', output: null, from: [0] },
    { id: 'm1', status: 'ok', output: { problems: ['Torn: parcel #1#'] }, from: [1] },
  ]);
  expect(linesOf(user, 'theme')[2]).toMatchObject({
    id: 'm2',
    item: 'Billing: parcel #2#',
    output: 'Billing',
    from: [2],
  });
  expect(user.results()).toEqual(linesOf(user, 'report'));
  expect(user.results().map(({ key, count, failed }) => [key, count, failed])).toEqual([
    ['Torn', 4, 0],
    ['Lost', 2, 0],
    ['Billing', 4, 0],
    ['Late', 2, 0],
  ]);

  const why = await user.stint('why out 0 --json');
  expect(why.json.records).toMatchObject([
    { index: 1, id: 'm1', source: 'in.jsonl', cited: true },
    { index: 4, id: 'm4' },
    { index: 5, id: 'm5' },
    { index: 8, id: 'm8', cited: true },
  ]);
  expect((await user.stint('why out 2 --step theme')).stdout).toContain('Parcel #2# left');
  expect((await user.stint('why out 4')).stderr).toContain('It has 4 rows');

  const exported = await user.stint('export out --step theme --format csv');
  expect(exported.stdout).toContain('Billing: parcel #2#');
  expect((await user.stint('window out 2 --step theme --text')).stdout).toContain('Billing parcels.');
  const hits = (await user.stint('search billing --job out --step theme --json')).json;
  expect(hits.map(({ step }) => step)).toEqual(['theme', 'theme', 'theme', 'theme']);
  expect((await user.stint('export out --step them')).stderr).toContain('Its steps are: triage, found');
  expect((await user.stint('verify out')).code).toBe(0);
  expect(calls()).toEqual({});
});

test('the report charts the themes, and links each claim to its quote', async ({ user }) => {
  user.write('in.jsonl', [...messages(12), { id: 'x', text: '<img src=x onerror=alert(1)> #13#' }]);
  await user.stint(RUN);
  await user.stint('report out --out page.html');
  const { page, outside, errors } = await openPage();
  await page.goto(`file://${user.path('page.html')}`);
  expect(await page.locator('.bars a').allTextContents()).toEqual(['Torn', 'Billing', 'Lost', 'Late']);
  expect(await page.locator('.bars b').allTextContents()).toEqual(['5', '4', '2', '2']);
  await page.locator('.citation').nth(1).click();
  expect(await page.locator(':target').textContent()).toContain('<img src=x onerror=alert(1)> #13#');
  expect([outside, errors]).toEqual([[], []]);
  expect((await user.stint('report out --step found --out -')).stdout).toContain('Rows of found');
});

test('only what has changed is bought', async ({ user, model }) => {
  const calls = callCounter(model);
  user.write('in.jsonl', messages(12));
  expect((await user.stint(`${RUN} --until found`)).code).toBe(0);
  expect(calls()).toEqual({ triage: 12, found: 8 });
  expect(user.results()).toEqual(linesOf(user, 'found'));
  await user.stint(RUN);
  expect(calls()).toEqual({ discover: 1, theme: 12, report: 4 });
  await user.stint(RUN);
  expect(calls()).toEqual({});

  user.write('job.yaml', EXAMPLE.replace('has to fix them', 'caused them'));
  await user.stint(RUN);
  expect(calls()).toEqual({ report: 4 });
  user.write('in.jsonl', [...messages(1, 13), ...messages(12)]);
  await user.stint(RUN);
  expect(calls()).toEqual({ triage: 1, found: 1, theme: 1, report: 1 });
  // The answers come back the same, so the change goes no further.
  user.write('job.yaml', user.read('job.yaml').replace('a complaint?', 'a complaint? Be strict.'));
  await user.stint(RUN);
  expect(calls()).toEqual({ triage: 13 });
});

test('one new member of a large group costs a few calls, wherever it is put', async ({ user, model }) => {
  const calls = callCounter(model);
  const step = { name: 'all-told', by: 'all', cite: true, prompt: 'Summarise these problems. {{ text }}' };
  user.write('job.yaml', JSON.stringify({ steps: [step], limits: { windowTokens: 1500 } }));
  user.write('in.jsonl', messages(3000));
  expect((await user.stint(RUN)).json).toMatchObject({ state: 'complete' });
  expect(calls().report).toBeGreaterThan(40);
  user.write('in.jsonl', [...messages(700), ...messages(1, 5000), ...messages(2300, 700)]);
  await user.stint(RUN);
  expect(calls().report).toBeLessThanOrEqual(8);
  expect(user.results()).toMatchObject([{ key: 'all', count: 3001, status: 'ok' }]);
});

test('a failure is counted in its group, and a retry and a correction flow downstream', async ({
  user,
  model,
}) => {
  const calls = callCounter(model);
  model.configure({
    script: (call) =>
      stepOf(call) === 'found' && numberOf(call) === 5 ? reply.refusal() : themesReply(call),
  });
  user.write('in.jsonl', messages(12));
  expect((await user.stint(RUN)).code).toBe(4);
  expect(user.results()[0]).toMatchObject({ key: 'Torn', count: 3, failed: 1 });
  calls();
  model.configure({ script: themesReply });
  expect((await user.stint('retry out')).code).toBe(0);
  expect(calls()).toEqual({ found: 1, theme: 1, report: 1 });
  expect(user.results()[0]).toMatchObject({ key: 'Torn', count: 4, failed: 0 });

  user.write('out/steps/triage.jsonl', user.read('out/steps/triage.jsonl').replace('"other"', '"complaint"'));
  expect((await user.stint('verify out')).code).toBe(3);
  expect((await user.stint('repair out --accept')).code).toBe(0);
  expect((await user.stint('resume out')).code).toBe(0);
  expect(calls()).toEqual({ found: 1, theme: 2, report: 2 });
  expect(linesOf(user, 'triage')[0]).toMatchObject({ output: 'complaint', corrected: true });
  expect(user.results()[0]).toMatchObject({ key: 'Late', count: 3 });
});

test("damage to any step's file halts the job, and repair restores it for nothing", async ({
  user,
  model,
}) => {
  user.write('in.jsonl', messages(12));
  await user.stint(RUN);
  const [clean, bought] = [filesOf(user), model.calls.length];
  user.write('out/steps/theme.jsonl', clean['steps/theme.jsonl'].replace('#2#', '#3#'));
  const run = await user.stint(RUN);
  expect(run.code).toBe(3);
  expect(run.said).toContain('steps/theme.jsonl');
  expect((await user.stint('repair out')).code).toBe(0);
  expect(filesOf(user)).toEqual(clean);
  expect(model.calls).toHaveLength(bought);
});

test('an id that is not in the group is refused', async ({ user, model }) => {
  model.configure({
    script: (call) =>
      call.text.includes('Late: parcel') && stepOf(call) === 'report'
        ? reply.text('Often late [m1].')
        : themesReply(call),
  });
  user.write('in.jsonl', messages(12));
  expect((await user.stint(RUN)).code).toBe(4);
  expect(user.results().map(({ status }) => status)).toEqual(['ok', 'ok', 'ok', 'failed']);
  expect(user.results()[3].error).toContain('cites [m1]');
});

test('discovered labels are frozen, can be replaced, and say when "other" grows', async ({ user, model }) => {
  const calls = callCounter(model);
  user.write('in.jsonl', messages(36));
  await user.stint(RUN);
  const shown = await user.stint('labels out');
  expect(shown.stdout).toContain('# 6 rows\nLate: Late parcels.\n');
  user.write('labels.txt', '\ufeffLate: Not on time\r\n\r\n- Torn\r\n');
  expect((await user.stint('labels out --set labels.txt')).stderr).toContain('Run the job again');
  model.configure({
    script: (call) =>
      stepOf(call) === 'theme' && /(Lost|Billing): parcel/.test(call.text)
        ? reply.json({ label: 'other' })
        : themesReply(call),
  });
  calls();
  expect((await user.stint(`${RUN} --estimate`)).json.calls).toBeGreaterThanOrEqual(36);
  const run = await user.stint(RUN);
  expect(calls()).toEqual({ theme: 36, report: 1 });
  expect(run.stderr).toContain('50% of the rows of theme are labelled "other"');
  expect((await user.stint('labels out --json')).json).toMatchObject({
    isPending: false,
    labels: [
      { label: 'Late', description: 'Not on time', count: 6 },
      { label: 'Torn' },
      { label: 'other', count: 18 },
    ],
  });
});

test('labels come from a file, with their descriptions', async ({ user, model }) => {
  user.write('in.jsonl', messages(2));
  user.write('labels.txt', 'late: It missed its day\nlost\n');
  expect((await user.stint('run in.jsonl --out out --labels @labels.txt')).code).toBe(0);
  expect(model.calls[0].body).toContain('It missed its day');
  expect(user.results().every(({ output }) => ['late', 'lost'].includes(output))).toBe(true);
  expect((await user.stint('run in.jsonl --out out --labels @none.txt')).stderr).toContain('no such file');
});

test('a sample goes through every step, and the full run reuses its answers', async ({ user, model }) => {
  const calls = callCounter(model);
  user.write('in.jsonl', messages(12));
  const sample = await user.stint(`${RUN} --sample 4`);
  expect(Object.keys(sample.json.rows)).toEqual(['triage', 'found', 'theme', 'report']);
  expect(calls()).toMatchObject({ triage: 4, found: 4 });
  expect(user.exists('out/results.jsonl')).toBe(false);
  expect((await user.stint(`why ${sample.json.id} 0 --json`)).json.records[0]).toMatchObject({
    index: 1,
    id: 'm1',
  });
  await user.stint(RUN);
  expect(calls()).toMatchObject({ triage: 8, found: 4 });
});

test('a step that is left with no rows is no error', async ({ user, model }) => {
  user.write('in.jsonl', messages(1));
  expect((await user.stint(RUN)).code).toBe(0);
  expect(model.calls).toHaveLength(1);
  expect(filesOf(user)).toMatchObject({ 'results.jsonl': '', 'steps/theme.jsonl': '' });
  expect((await user.stint('report out --out -')).code).toBe(0);
  expect((await user.stint('export out --out none.xlsx')).code).toBe(0);
});

test.for([
  ['triage: complaint }', 'triage: complain }', 'Did you mean complaint?'],
  ['{ triage: complaint }', '{ triag: complaint }', 'Did you mean triage?'],
  ['found.problems', 'found.problem', 'Did you mean found.problems?'],
  ['by: theme', 'by: themes', 'Did you mean theme?'],
  ['belong to? {{ item }}', 'belong to? {{ itme }}', 'Did you mean {{ item }}?'],
  ['name: found', 'name: triage', 'Two steps are named triage'],
])('%s misspelt is an error before any call', async ([right, wrong, said], { user, model }) => {
  user.write('in.jsonl', messages(3));
  user.write('job.yaml', EXAMPLE.replace(right, wrong));
  const run = await user.stint(RUN);
  expect(run.code).toBe(2);
  expect(run.stderr).toContain(said);
  expect(model.calls).toHaveLength(0);
});

test('each step may have its own provider, model, packing and mode, under one budget', async ({
  user,
  model,
}) => {
  const steps = [
    { name: 'gist', limits: { pack: 10 } },
    {
      name: 'mood',
      provider: 'openai',
      model: 'gpt-5-mini',
      prompt: 'Mood? {{ gist }}',
      labels: ['up', 'down'],
    },
    { name: 'digest', by: 'mood', prompt: 'Digest: {{ gist }}', limits: { mode: 'batch' } },
  ];
  user.write('job.yaml', JSON.stringify({ steps }));
  user.write('in.jsonl', messages(20));
  const run = await user.stint(RUN, { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: 'sk-other-dummy' });
  expect(run.code, run.said).toBe(0);
  const of = (words: string) => model.calls.filter(({ text }) => text.includes(words));
  expect(model.calls.length - of('Mood?').length - of('Digest:').length).toBeLessThan(6);
  expect(new Set(of('Mood?').map(({ key, request }) => `${key} ${request.model}`))).toEqual(
    new Set(['sk-other-dummy gpt-5-mini']),
  );
  expect(of('Digest:').every(({ batch }) => batch !== undefined)).toBe(true);
  expect(run.json.spend.calls).toBe(model.calls.length);
  expect(user.results().reduce((total, { count }) => total + count, 0)).toBe(20);
});

test('records of two files that have the same id are cited apart', async ({ user }) => {
  user.write(
    'job.yaml',
    JSON.stringify({ steps: [{ name: 'gist', by: 'all', cite: true, prompt: 'Summarise these problems.' }] }),
  );
  user.write('in/a.jsonl', messages(2));
  user.write(
    'in/b.jsonl',
    messages(2, 2).map((row, at) => ({ ...row, id: `m${at}` })),
  );
  await user.stint('run in --job job.yaml --out out');
  const { records } = (await user.stint('why out 0 --json')).json;
  expect(records.map(({ cited }) => cited)).toEqual([true, undefined, undefined, true]);

  user.write('in/b.jsonl', messages(2, 4));
  expect((await user.stint('run in --out out --estimate --json')).json.calls).toBe(1);
});

test("labels are discovered within their own step's window", async ({ user, model }) => {
  const step = {
    name: 'theme',
    prompt: 'Which theme? {{ text }}',
    labels: { discover: 12 },
    limits: { windowTokens: 2000 },
  };
  user.write('job.yaml', JSON.stringify({ steps: [step] }));
  user.write(
    'in.jsonl',
    messages(200).map(({ text }) => ({ text: `Late: ${text}` })),
  );
  expect((await user.stint(RUN)).code).toBe(0);
  expect(Math.max(...model.calls.map(({ usage }) => usage?.input_tokens ?? 0))).toBeLessThan(2200);
});
