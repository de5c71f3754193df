import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { tell, withdraw } from '../../client/agent/guide.js';
import { verify } from '../../client/jobs/control.js';
import { deleteJob } from '../../client/jobs/delete.js';
import { findJob } from '../../client/jobs/find.js';
import { addSchedule, removeSchedule } from '../../client/jobs/schedules.js';
import { writeReport } from '../../client/report/file.js';
import { search } from '../../client/results/search/index.js';
import { diffWindows } from '../../client/windows/diff.js';
import { readWindow } from '../../client/windows/read.js';
import { trace } from '../../client/windows/trace.js';
import { isFirstOfStint, longRun, read, write } from '../agent/script.js';
import { AGENT, lines, setUp } from '../agent/support.js';
import { sessionOf } from '../search/session.js';
import { shipped } from '../shipments/support.js';
import { errors, reply } from '../simulator/index.js';
import { openPage } from '../support/browser.js';
import { messages, numberOf, test, type User } from '../support/product.js';
import { gate, until } from '../support/wait.js';

const RULE = 'Use pnpm, never npm.';
const HOSTILE = `</template></pre></script>"'><img src="http://127.0.0.1:9/x" onerror="document.title='run'"><script>document.title='run'</script>`;

/** Opens a report, and lists every request that it makes. */
async function openReport(file: string) {
  const { page, errors: thrown } = await openPage();
  const requests: string[] = [];
  page.on('request', (request) => requests.push(request.url()));
  page.on('console', (message) => thrown.push(message.text()));
  await page.goto(pathToFileURL(file).href);
  async function expectInert() {
    expect(await page.locator('img').count()).toBe(0);
    expect(await page.locator('script').count()).toBe(1);
    expect(await page.title()).toContain('Stint report');
    expect([requests, thrown]).toEqual([[pathToFileURL(file).href], []]);
  }
  return { page, expectInert };
}

/** The tables that have a row with this text anywhere in it. */
async function tablesWith(user: User, text: string) {
  const tables = await user.sql(`select tablename from pg_tables where schemaname = 'stint'`);
  const each = tables.map(
    ({ tablename }) =>
      `select '${tablename}' as name from stint.${tablename} t where strpos(t::text, $1) > 0`,
  );
  return (await user.sql(each.join(' union '), [text])).map(({ name }) => name);
}

test("an agent's windows show the turn at which a rule was removed, and go when the job is deleted", async ({
  user,
  model,
}) => {
  const session = await sessionOf(user);
  const job = { tools: ['read', 'write'], checks: [{ exists: 'out.txt' }] };
  setUp(user, job, { 'log.txt': lines(50), 'evil.txt': `${HOSTILE}\n` });
  const run = longRun(26, (n) => {
    if (n === 2 || n === 3) return [read('evil.txt')];
    return [n === 25 ? write('out.txt', 'done\n') : read('log.txt', { from: n, to: n })];
  });
  model.configure({
    async script(call) {
      if (call.sequence === 2) return errors.overloaded();
      if (call.sequence === 5) await tell(session, await findJob(session, user.path('ws')), RULE);
      if (call.sequence === 23) await withdraw(session, await findJob(session, user.path('ws')), 1);
      return run(call);
    },
  });
  const { id } = (await user.stint(AGENT)).json;
  const turns = model.calls.filter(({ outcome }) => outcome === 'answered');
  const [told, removed, gone] = [5, 23, 24];
  expect(turns.findLastIndex(isFirstOfStint) + 1).toBe(gone);

  const traced = await user.stint(['trace', 'ws', 'use PNPM,\n never']);
  expect(traced.stdout).toContain(`Appeared at turn ${told}: it came in the rules.`);
  expect(traced.stdout).toContain(`No longer restated at turn ${removed}: a person withdrew rule 1.`);
  expect(traced.stdout).toContain(`Vanished at turn ${gone}: stint 2 began`);
  const { present } = await trace(session, id, RULE);
  expect(present.map(({ number, copies }) => [number, copies])).toEqual(
    turns.map(({ body }, at) => [at + 1, body.split(RULE).length - 1]).filter(([, copies]) => copies > 0),
  );
  expect(present[0]).toMatchObject({ restated: true, tokensAfter: 0 });
  expect(present.at(-2)).toMatchObject({ restated: true });
  expect(present.at(-1)?.tokensAfter).toBeGreaterThan(50);
  expect((await trace(session, id, HOSTILE)).boundaries).toMatchObject([
    { event: 'appeared', turn: 3 },
    { event: 'vanished', turn: gone, why: expect.stringContaining('only in the transcript') },
  ]);

  // The try that the endpoint turned away is a call of its turn.
  expect((await user.stint('window ws 2:1 --request')).stdout).toBe(model.calls[1].body);
  const second = await readWindow(session, id, { number: 2 });
  expect(second).toMatchObject({ call: 2, calls: [{ outcome: 'busy' }, { outcome: 'tool_use' }] });
  await expect(readWindow(session, id, { number: 99 })).rejects.toMatchObject({ code: 'no-such-turn' });

  const within = await diffWindows(session, { job: id, number: 9 }, { job: id, number: 10 });
  expect(within.cache).toMatchObject({ broke: false, reusable: within.cache.cached });
  // Only the rules that close the window follow the cache's mark.
  expect(within.before.tokens - within.cache.cached).toBeLessThan(50);
  expect(
    within.sections.filter(({ kind }) => kind !== 'kept').map(({ kind, origin }) => `${kind} ${origin}`),
  ).toEqual(['reply', 'markup', 'result', 'rules'].map((origin) => `added ${origin}`));
  const across = (await user.stint(`diff ws ${gone}`)).stdout;
  expect(across).toMatch(/^changed {2}note .*\n(.*\n)* {2}\+ .*Took the steps before/m);
  expect(across).toMatch(/^dropped .*reply ×22/m);
  expect(across).toContain('The cached prefix broke at "checks"');

  // Turn 19 has ten more turns in its window than turn 9, and takes no more room.
  const stored = await user.sql(
    `select length("window") + (select length(text) from stint.blocks where job_id = $1 and hash = substr("window", 1, 32)) as bytes
     from stint.turns turn join stint.calls call on (call.lease_id, call.number) = (turn.lease_id, turn.call)
     where job_id = $1 and turn.number in (9, 19) order by turn.number`,
    [id],
  );
  expect(stored[1].bytes).toBe(stored[0].bytes);
  const [{ bytes }] = await user.sql(
    'select sum(length(text))::int as bytes from stint.blocks where job_id = $1',
    [id],
  );
  expect(bytes).toBeLessThan(turns[removed - 1].body.length + turns[turns.length - 1].body.length);

  const { page, expectInert } = await openReport(
    user.path((await user.stint('report ws')).stdout.slice(6, -1)),
  );
  const plot = page.locator('.plot').first();
  const { width } = (await plot.boundingBox()) ?? { width: 0 };
  await plot.click({ position: { x: (2.5 * width) / turns.length, y: 50 } });
  expect(await page.locator('.turn').innerText()).toContain(HOSTILE);
  await plot.hover({ position: { x: ((gone - 0.5) * width) / turns.length, y: 50 } });
  expect(await page.locator('.readout').innerText()).toMatch(/^Turn 24, stint 2\b.*System and tools/s);
  await expectInert();
  await page.getByRole('link', { name: `${gone}`, exact: true }).click();
  await page.getByText('Stint 2 begins').waitFor();
  expect(await page.locator('.turn del').allInnerTexts()).not.toEqual([]);
  await page.keyboard.press('ArrowRight');
  expect(await page.locator('.turn').innerText()).toContain('The cached prefix held');
  expect(await page.getByRole('row', { name: /evil\.txt/ }).innerText()).toMatch(/^2\s.*\s2 3/s);

  const snapshots = join(user.home, 'agents', id);
  expect(existsSync(snapshots)).toBe(true);
  expect(await deleteJob(session, id)).toMatchObject({ turns: turns.length, snapshots: true, warnings: [] });
  expect(existsSync(snapshots)).toBe(false);
  expect(await tablesWith(user, id)).toEqual([]);
  expect(readdirSync(user.path('ws')).sort()).toEqual(['README.md', 'evil.txt', 'log.txt', 'out.txt']);
});

test("a record's window is found however it was answered, and a deletion keeps only what another job uses", async ({
  user,
  model,
}) => {
  const session = await sessionOf(user);
  let refusing = true;
  model.configure({
    script(call) {
      if (call.text.includes('#77#')) return errors.invalidRequest({ message: HOSTILE });
      if (call.text.includes('#88#') && refusing) return reply.refusal();
    },
  });
  const alone = (n: number) => ({ text: `Parcel #${n}# is late. ${'It is heavy. '.repeat(70)}` });
  const long = { text: `${lines(500)}The needle is here.` };
  const [twin, empty, split, rejected, retried] = [6, 7, 8, 9, 10];
  const records = [
    { text: HOSTILE },
    ...messages(5, 1),
    { text: messages(1, 2)[0].text },
    { text: '' },
    long,
    alone(77),
    alone(88),
  ];
  user.write('in.jsonl', records);
  const RUN = 'run in.jsonl --window-tokens 2000 --pack 3 --text-field text --json --out';
  const { id } = (await user.stint([...`${RUN} out`.split(' '), '--rule', RULE])).json;
  refusing = false;
  await user.stint('retry out');

  const show = (number: number, more = {}, job = id) => readWindow(session, job, { number, ...more });
  const sent = (text: string) =>
    model.calls.filter((call) => call.text.includes(text)).map(({ body }) => body);
  const packed = await show(2);
  expect([JSON.stringify(packed.request)]).toEqual(sent('#2#'));
  expect(packed.records).toEqual([0, 1, 2]);
  expect(packed.sections.filter(({ origin }) => origin === 'record').map(({ text }) => text)).toEqual(
    records.slice(0, 3).map(({ text }) => text),
  );
  expect(await show(twin)).toMatchObject({ duplicateOf: 2, request: packed.request });
  await expect(show(empty)).rejects.toThrow('it is empty');
  const whole = await show(split);
  expect(whole.calls).toHaveLength(sent('part').length);
  expect(JSON.stringify(whole.request)).toContain('Combine them');
  expect((await trace(session, id, 'the needle')).present).toMatchObject([
    { number: split, origins: ['record'] },
  ]);
  expect((await show(retried)).calls.map(({ outcome }) => outcome)).toEqual(['refusal', 'end_turn']);
  expect((await user.stint(`window out ${rejected}`)).stdout).toMatch(
    /Outcome +rejected.*\n(.*\n)*user +record +\d+ +Parcel #77#/,
  );

  const { page, expectInert } = await openReport(
    (await writeReport(session, id, { out: user.path('report.html') })).file,
  );
  expect(await page.getByRole('row', { name: /<img/ }).innerText()).toContain(HOSTILE);
  expect(await page.locator('.changes').innerText()).toContain(HOSTILE);
  expect(await page.locator('.shares + .legend').innerText()).toMatch(
    /8 answered\s+1 duplicate\s+1 empty\s+1 failed/,
  );
  await page.locator('.plot').first().hover();
  await expectInert();
  await expect(writeReport(session, id, { out: user.path('out/results.jsonl') })).rejects.toMatchObject({
    code: 'out-is-output',
  });

  // Another job takes one answer, and a revision of the first drops the rule.
  user.write('some.jsonl', [alone(88)]);
  const other = (await user.stint(['run', 'some.jsonl', '--out', 'other', '--json', '--rule', RULE])).json.id;
  expect(await show(0, {}, other)).toMatchObject({ call: 2, calls: [{ job: id }, { job: id }] });
  await user.stint(`${RUN} out --reset`);
  expect((await trace(session, id, RULE)).boundaries).toMatchObject([
    { event: 'appeared', revision: 1 },
    { event: 'vanished', revision: 2, why: 'it is no longer in the rules' },
  ]);
  const revised = (await user.stint(`diff out ${retried} --revision 1 --json`)).json;
  expect(revised.cache).toMatchObject({ broke: true, reusable: 0, cause: 'rules' });
  expect(revised.sections.filter(({ kind }: { kind: string }) => kind !== 'kept')).toMatchObject(
    Array(2).fill({
      kind: 'changed',
      origin: 'rules',
      lines: expect.arrayContaining([{ kind: 'dropped', text: `- ${RULE}` }]),
    }),
  );

  const across = (await user.stint(`diff out ${retried} 0 --with other --json`)).json;
  expect([across.before.job, across.after.job]).toEqual([id, other]);
  expect(across.sections.flatMap(({ lines = [] }) => lines)).toContainEqual({
    kind: 'added',
    text: `- ${RULE}`,
  });

  expect(await search(session, { query: 'needle' })).toHaveLength(1);
  expect(await user.stint('delete out')).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });
  const [results, { workflowId }] = [
    user.read('out/results.jsonl'),
    (await user.sql('select workflow_id as "workflowId" from stint.jobs where id = $1', [id]))[0],
  ];
  const deleted = await user.stint('delete out --yes');
  expect(deleted.stdout).toMatch(/22 records in 2 revisions.*\nRemoved \d+ answers\.\nKept 1 answer/);
  expect(user.read('out/results.jsonl')).toBe(results);
  for (const text of ['needle', '#2#']) expect(await tablesWith(user, text)).toEqual([]);
  await user.temporal((client) =>
    until(() =>
      client.workflow
        .getHandle(workflowId)
        .describe()
        .then(
          () => false,
          ({ name }) => name === 'WorkflowNotFoundError',
        ),
    ),
  );
  await expect(findJob(session, user.path('out'))).rejects.toThrow('deleted');

  expect((await verify(session, other)).ok).toBe(true);
  await expect(show(0, {}, other)).rejects.toThrow(`came from job ${id}, which has been deleted`);
  expect((await deleteJob(session, other)).answers).toEqual({ removed: 1, kept: 0 });
  expect(await tablesWith(user, id)).toEqual([]);
});

test('a Message Batch and a sample have windows, and deleting a running job cancels what it has at the provider', async ({
  user,
  model,
}) => {
  const session = await sessionOf(user);
  model.configure({ batchEndsAfter: 'never' });
  user.write('in.jsonl', messages(100));
  await user.stint('run in.jsonl --out out --sample 1');
  const [{ id: sample }] = await user.sql(`select id from stint.jobs where kind = 'sample'`);
  const sampled = { number: numberOf(model.calls[0]) };
  expect(JSON.stringify((await readWindow(session, sample, sampled)).request)).toBe(model.calls[0].body);

  const { id } = (await user.stint('run in.jsonl --out out --mode batch --detach --json')).json;
  const first = await shipped(user, model, 1);
  await expect(readWindow(session, id, { number: 7 })).rejects.toThrow('no call for it has come back yet');
  await model.endBatch(first.id, (_, index) => (index < 40 ? 'run' : 'expired'));
  const second = await shipped(user, model, 2);
  expect((await readWindow(session, id, { number: 7 })).request).toEqual(first.entries[7].params);
  expect((await readWindow(session, id, sampled)).calls).toMatchObject([{ job: sample }]);

  await addSchedule(session, {
    inputs: [user.path('in.jsonl')],
    out: user.path('out'),
    cron: '0 0 29 2 *',
    timeZone: 'UTC',
  });
  expect(await deleteJob(session, id)).toMatchObject({
    scheduled: true,
    answers: { removed: 40, kept: 0 },
    samples: [sample],
    warnings: [],
  });
  expect(second).toMatchObject({ status: 'ended', canceledAt: expect.any(Number) });
  expect(await removeSchedule(session, id)).toBe(false);
  expect(user.progress().state).toBe('cancelled');
  expect(await tablesWith(user, id)).toEqual([]);
});

test('a forced deletion goes on past a call in flight, and says so', async ({ user, model }) => {
  const held = gate();
  model.configure({ script: () => held.opened });
  user.write('in.jsonl', messages(1));
  const { id } = (await user.stint('run in.jsonl --out out --detach --json')).json;
  await until(() => model.calls.length === 1);
  expect(await user.stint('delete out --yes --force --json')).toMatchObject({
    code: 0,
    json: { job: id, warnings: [expect.stringContaining('still under way')] },
  });
  held.open();
  expect(await tablesWith(user, id)).toEqual([]);
});
