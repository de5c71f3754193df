import { sql } from 'drizzle-orm';
import fc from 'fast-check';
import { expect } from 'vitest';
import { parseRequest } from '../../client/results/search/request.js';
import { SEGMENT_RECORDS } from '../../core/search/segment.js';
import { isLedgerQuiet, unindexedPasses } from '../../db/search/backlog.js';
import { errors, reply } from '../simulator/index.js';
import { messages, numberOf, test, type User } from '../support/product.js';
import { gate, until } from '../support/wait.js';
import { index, indexRows, searcher } from './searcher.js';

/** Those of its records, in order. */
async function segmentsOf(user: User, job: string): Promise<number[]> {
  const rows = await user.sql(
    `select segment.id from stint.search_segments segment
       join stint.passes on passes.id = pass_id join stint.revisions on revisions.id = revision_id
     where job_id = $1 and kind = 'records' order by first`,
    [job],
  );
  return rows.map(({ id }) => id);
}

test('with all words required, words, phrases, OR and exclusions find what they should, in any script', async ({
  user,
}) => {
  const filler = Array.from({ length: 60_000 }, (_, n) => `the w${n}`).join(' ');
  const { ids, hits } = await index(user, {
    keys: 'We rotated the signing keys yesterday.',
    key: 'Rotate your key. Use Docker, or C++ and max_tokens.',
    hamlet: 'To be, or not to be: that is it.',
    french: "L'ÉTÉ à Besançon, près de la Straße in Łódź.",
    russian: 'Ёлка стоит в ОФИСЕ. Οδός Αθηνάς.',
    chinese: '我的猫喜欢数据库和Python脚本',
    japanese: '東京タワーでガラスを見た。京、都',
    korean: '데이터베이스를 백업했습니다',
    thai: 'ฉันชอบกินข้าวผัด',
    odd: `nul\0byte half\ud800pair ${'x1'.repeat(3000)} it's a \\ 'quote' 🚀`,
    long: `Alpha opens. ${filler} omega closes`,
  });
  const run = (from: number, count: number) =>
    filler
      .split(' ')
      .slice(from, from + count)
      .join(' ');
  const expected: [string, string[]][] = [
    ['rotating key', ['key', 'keys']],
    ['"signing keys"', ['keys']],
    ['"signing key"', []],
    ['“keys signing”', []],
    ['rotate -docker', ['keys']],
    ['rotate -"signing keys"', ['key']],
    ['rotate yesterday OR besancon', ['keys']],
    ['yesterday OR besancon OR 猫', ['chinese', 'french', 'keys']],
    ['"to be or not to be"', ['hamlet']],
    ['c++ max_tokens tokens', ['key']],
    ['c#', []],
    ['ete STRASSE lodz pre\u0300s', ['french']],
    ['елка офисе ΟΔΟΣ', ['russian']],
    ['数据 数据库 库 python 和Python脚本', ['chinese']],
    ['据数', []],
    ['東京 ﾀﾜｰ ｶﾞﾗｽ', ['japanese']],
    ['カラス', []],
    ['京都', []],
    [`데이터베이스 ${'백업'.normalize('NFD')}`, ['korean']],
    ['ข้าว', ['thai']],
    [`nul byte pair ${'x1'.repeat(3000)} it's 'quote' 🚀`, ['odd']],
    ['alpha omega w31234', ['long']],
    ['alpha -omega', []],
    ['omega -docker', ['long']],
    ['alpha docker', []],
    ['"w59999 omega"', ['long']],
    ['"w7 the w9"', []],
    [`"${run(400, 300)}"`, ['long']],
    ...[430, 470, 490, 497, 499].map((from): [string, string[]] => [`"${run(from, 60)}"`, ['long']]),
  ];
  for (const [query, found] of expected)
    expect(await ids(query, { all: true }), query.slice(0, 60)).toEqual(found);

  const byAnyWord: [string, string[]][] = [
    ['alpha docker', ['key', 'long']],
    ['alpha docker -omega', ['key']],
    ['docker "signing keys"', ['keys']],
    ['docker "signing key"', []],
    ['rotate -"key"', ['keys']],
    ['rotate -key', []],
    ['"signing keys" OR docker alpha', ['key', 'keys']],
    ['哪个数据库最好', ['chinese']],
    ['京都', []],
  ];
  for (const [query, found] of byAnyWord) expect(await ids(query), query).toEqual(found);

  const [deep] = await hits('w31234');
  expect(deep?.highlights.text).toEqual([
    { text: expect.stringMatching(/^….{20,60} the $/), match: false },
    { text: 'w31234', match: true },
    { text: expect.stringMatching(/^ the w31235 .{80,130}…$/), match: false },
  ]);
  expect((await hits('数据库'))[0]?.highlights.text).toEqual([
    { text: '我的猫喜欢', match: false },
    { text: '数据库', match: true },
    { text: '和Python脚本', match: false },
  ]);
});

test('any word of a text finds it and is marked, and no query breaks the search', async ({ user }) => {
  const letter = fc.oneof(
    fc.constantFrom(..."aeginsÉßİΣяё猫京かガー한กิน'-_\\:&!\0\ud800"),
    fc.string({ unit: 'grapheme', minLength: 1, maxLength: 1 }),
  );
  const word = fc
    .string({ unit: letter, minLength: 1, maxLength: 8 })
    .filter((text) => !/[\s"“”„]/.test(text));
  const texts = fc.sample(fc.array(word, { minLength: 3, maxLength: 5 }), { seed: 3, numRuns: 40 });
  const { hits } = await index(user, Object.fromEntries(texts.map((words, n) => [`t${n}`, words.join(' ')])));

  for (const [n, words] of texts.entries()) {
    for (const typed of words.filter((text) => /^[^-]/.test(text) && /\p{L}/u.test(text))) {
      const hit = (await hits(n % 2 ? typed : `"${typed}"`)).find(({ id }) => id === `t${n}`);
      const segments = hit?.highlights.text ?? [];
      expect(segments.map(({ text }) => text).join(''), typed).toBe(words.join(' '));
      expect(segments.some(({ match }) => match)).toBe(true);
    }
  }
  await fc.assert(
    fc.asyncProperty(
      fc.string({ unit: fc.oneof(letter, fc.constantFrom(' ', '"', ' OR ', ' -')) }),
      async (text) => {
        expect(await hits(`a ${text}`)).toBeInstanceOf(Array);
      },
    ),
    { seed: 3, numRuns: 40 },
  );
});

test('the command searches summaries, filters, and prints nothing that a terminal would act on', async ({
  user,
  model,
}) => {
  model.configure({
    script: (call) => reply.text(call.text.includes('money') ? 'Wants a refund.' : 'Other.'),
  });
  user.write('in/a.jsonl', [
    { id: 'text', role: 'user', time: '2025-03-14T23:30:00Z', text: 'No refund \x1b[2Jneeded' },
    { id: 'summary', role: 'Agent', time: '2025-03-15 00:30+02:00', text: 'They ask for their money back' },
  ]);
  user.write('in/b.jsonl', [
    { id: 'vague', role: 'user', time: '03/04/2025', text: 'A refund, some day' },
    { id: 'epoch', role: 'user', time: 1743465600, text: 'A refund in April' },
  ]);
  const job = (await user.stint('run in --out out --json')).json.id;
  const { ids } = await searcher(user);

  const all = (await user.stint('search refunds -april --json')).json;
  expect(all).toHaveLength(3);
  expect(all.find(({ id }: { id: string }) => id === 'summary')).toMatchObject({
    ...{
      kind: 'record',
      job,
      folder: user.path('out'),
      matched: 'all',
      index: 1,
      id: 'summary',
      conversation: null,
      role: 'Agent',
    },
    ...{
      source: expect.stringContaining('a.jsonl'),
      time: '2025-03-15 00:30+02:00',
      summary: 'Wants a refund.',
    },
  });
  const shown = await user.stint('search refund --job out --role user --until 2025-03 --limit 1');
  expect(shown.stdout).toContain('[0] user: Other.\n  No «refund» \ufffd[2Jneeded\n');

  expect(await ids('refund', { role: 'agent' })).toEqual(['summary']);
  expect(await ids('refund', { source: 'B.json' })).toEqual(['epoch', 'vague']);
  expect(await ids('refund', { since: '2025-03-14', until: '2025-03-14' })).toEqual(['summary', 'text']);
  expect(await ids('refund', { since: '2025-03-14T23:00' })).toEqual(['epoch', 'text']);
  expect(await ids('refund', { until: '2024' })).toEqual([]);
  expect(await ids('wants back', { all: true })).toEqual(['summary']);
  expect(await ids('"refund they"')).toEqual([]);

  expect(await user.stint('search unheardof')).toMatchObject({ code: 0, stdout: 'No hits.\n' });
  expect(await user.stint('search refund --limt 3')).toMatchObject({ code: 2, stdout: '' });
  expect(await user.stint('search refund --since 2025-02-30')).toMatchObject({ code: 2, stdout: '' });
  for (const bad of [{ query: ' ?! ' }, { query: '-refund' }, { query: 'a', since: '2026', until: '2025' }])
    expect(() => parseRequest(bad)).toThrow(expect.objectContaining({ kind: 'usage' }));
});

test('hits follow a job as it runs, is retried, revised and deleted', async ({ user, model }) => {
  const held = gate();
  model.configure({
    async script(call) {
      if (numberOf(call) === 1) await held.opened;
      return numberOf(call) === 2 ? errors.invalidRequest() : reply.text(`Zebra z${numberOf(call)}`);
    },
  });
  user.write('in.jsonl', messages(4));
  const run = user.start('run in.jsonl --out out --json');
  await until(() => model.calls.length >= 4);
  const { ids, hits } = await searcher(user);
  await until(async () => (await ids('zebra')).length === 2);
  expect(await hits('parcel "depot 1"')).toMatchObject([{ id: 'm1', status: 'pending', summary: null }]);

  held.open();
  const job = (await run.done).json.id;
  expect(await ids('zebra')).toEqual(['m0', 'm1', 'm3']);

  model.configure({ script: () => reply.text('Okapi') });
  await user.stint('retry out');
  expect(await ids('okapi')).toEqual(['m2']);

  user.write('in.jsonl', messages(4, 1));
  await user.stint('run in.jsonl --out out');
  expect(await ids('parcel')).toEqual(['m1', 'm2', 'm3', 'm4']);
  expect(await hits('z3')).toMatchObject([{ id: 'm3', index: 2 }]);
  const segments = await segmentsOf(user, job);
  expect(segments).toHaveLength(1);

  await user.sql('delete from stint.jobs where id = $1', [job]);
  expect(await user.sql('select from stint.search_buckets where segment_id = any($1)', [segments])).toEqual(
    [],
  );
  expect(await ids('okapi', { job: undefined })).toEqual([]);
});

test('searches that meet index a job once, and a revision keeps the segments that it leaves unchanged', async ({
  user,
}) => {
  const rows = Array.from({ length: SEGMENT_RECORDS + 4 }, (_, n) => ({
    id: `r${n}`,
    conversation: n < SEGMENT_RECORDS - 2 ? 'early' : 'late',
    text: `Crate c${n % 50}.`,
  }));
  rows[SEGMENT_RECORDS - 1].text = 'Where is the walrus?';
  const { job, ids, hits } = await indexRows(user, rows);
  const found = await Promise.all([1, 2, 3, 4].map((n) => ids(`crate c${n}`, { all: true })));
  expect(found.map((some) => some.length)).toEqual([82, 82, 82, 82]);
  // The first record of the second segment has credit from the last of the first.
  const best = await hits(`walrus c${SEGMENT_RECORDS % 50}`, { limit: 2 });
  expect(best.map(({ index }) => index)).toEqual([SEGMENT_RECORDS - 1, SEGMENT_RECORDS]);
  // Nearly every record has the phrase's terms, so all are read before the answer is known.
  expect(await ids('"crate crate"', { limit: 1 })).toEqual([]);

  const before = await segmentsOf(user, job);
  await indexRows(user, [...rows, { id: 'new', conversation: 'late', text: 'A narwhal.' }]);
  expect(await ids('narwhal')).toEqual(['new']);
  const after = await segmentsOf(user, job);
  expect(after.map((id) => before.includes(id))).toEqual([true, false]);
});

test('an idle worker indexes what has finished, but not while a job runs or is submitted', async ({
  user,
  model,
}) => {
  const held = gate();
  model.configure({ script: () => held.opened.then(() => reply.text('Zebra')) });
  user.write('slow.jsonl', messages(1));
  const slow = user.start('run slow.jsonl --out slow');
  await until(() => model.calls.length >= 1);
  const { job, session, ids } = await index(user, { first: 'The walrus sleeps.', second: '?!' });
  const { ledger } = session;
  const backlog = async () => (await unindexedPasses(ledger.db)).map((pass) => pass.jobId);
  expect(await isLedgerQuiet(ledger.db)).toBe(false);
  await until(async () => (await backlog()).includes(job));

  held.open();
  await slow.done;
  await until(async () => (await backlog()).length === 0);
  expect(await segmentsOf(user, job)).toHaveLength(1);
  expect(await ids('walrus')).toEqual(['first']);

  expect(await isLedgerQuiet(ledger.db)).toBe(true);
  await ledger.transaction(async (tx) => {
    await tx.execute(sql`insert into stint.records select * from stint.records limit 0`);
    expect(await isLedgerQuiet(ledger.db)).toBe(false);
  });
});

test('a conversation is found by its title and structured summary, but not by its lines', async ({
  user,
}) => {
  const { job, hits } = await index(user, { only: 'The walrus sleeps.' });
  await user.sql(
    `with pass as (
       insert into stint.passes (revision_id, kind, brief, total, ok)
       select revision_id, 'groups', brief, 1, 1 from stint.passes
       where revision_id = (select id from stint.revisions where job_id = $1) returning id
     ), answer as (
       insert into stint.answers (key, job_id, output) values ('group', $1, '{"topics":["Arctic naps"],"count":7}')
     )
     insert into stint.records (pass_id, index, id, source, conversation, text_hash, fields, key, status, answered_by, tokens)
     select id, 0, 'c1', 'in.jsonl', 'c1', sha256('The walrus sleeps.'), '{"title":"Tusks"}', 'group', 'ok', $1, 5 from pass`,
    [job],
  );
  expect(await hits('tusk nap 7')).toMatchObject([
    {
      ...{ kind: 'group', id: 'c1', title: 'Tusks', summary: { topics: ['Arctic naps'], count: 7 } },
      highlights: { title: [{ text: 'Tusks', match: true }], text: [] },
    },
  ]);
  expect(await hits('walrus')).toMatchObject([{ kind: 'record' }]);
  expect(await hits('topics')).toEqual([]);
});
