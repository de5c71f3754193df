import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { writeWhole } from '../../client/export/file.js';
import { tableOf } from '../../client/export/table.js';
import { csv, jsonl, markdown } from '../../client/export/text.js';
import { xlsx } from '../../client/export/xlsx.js';
import type { ExportedRecord } from '../../db/batch/export.js';
import { csvRows, sheetsOf } from './read-back.js';

const BLANK = {
  id: null,
  source: 'in.csv',
  conversation: null,
  role: null,
  time: null,
  text: '',
  fields: {},
  chat: null,
};
const DONE = { status: 'ok', output: 'Fine.', duplicateOf: null, error: null, origin: 'model' };
const ignored = () => {};

function table(records: Partial<ExportedRecord>[]) {
  return tableOf(async function* () {
    for (const [index, record] of records.entries())
      yield [{ ...BLANK, ...DONE, index, ...record } as ExportedRecord];
  });
}

const notes = (values: ExportedRecord['output'][]) => table(values.map((note) => ({ fields: { note } })));
const linesOf = (jsonl: string) =>
  jsonl
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
const asCsv = async (...args: Parameters<typeof csv>) => csvRows(await buffer(csv(...args)));

test('any text comes back from JSONL, xlsx and CSV, and stays inert', async () => {
  const awkward = [
    '\0',
    '\x1b',
    '\x9b',
    '\ud800',
    '\u2028',
    '\uffff',
    '\r',
    '\n',
    '\t',
    '_x0041_',
    '_x0041',
    '&amp;',
  ];
  const unit = fc.oneof(
    fc.constantFrom(...awkward, ...'",;=-@<>|[] _a😀'),
    fc.string({ unit: 'binary', maxLength: 1 }),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(fc.string({ unit, minLength: 1 }), { minLength: 1 }), async (some) => {
      const texts = ['word', ...some.filter(Boolean)];
      const lines = await text(jsonl(await notes(texts)));
      expect(linesOf(lines).map((row) => row.note)).toEqual(texts);
      expect(lines).not.toMatch(/(?!\n)[\p{Cc}\u2028]/u);

      const [cells = {}] = sheetsOf(await buffer(xlsx(await notes(texts), texts.length, ignored)));
      expect(texts.map((_, at) => cells[`A${at + 2}`])).toEqual(texts);

      const [, ...rows] = await asCsv(await notes(texts), { keepControls: true, changed: ignored });
      for (const [at, typed] of texts.entries()) {
        expect([typed.toWellFormed(), `'${typed.toWellFormed()}`]).toContain(rows[at]?.[0]);
        expect(rows[at]?.[0]).not.toMatch(/^\s*([=@]|[+-]\D)/);
      }

      const page = await text(markdown(await notes(texts)));
      expect(page.split('\n')).toHaveLength(texts.length + 3);
      for (const line of page.trimEnd().replace(/\\./g, '').split('\n')) {
        expect(line).not.toMatch(/[<[\p{Cc}]/u);
        expect(line.split('|')).toHaveLength(8);
      }
    }),
    { seed: 3, numRuns: 150 },
  );
});

test('numbers stay numbers, and ids stay as typed', async () => {
  const rows = [
    { fields: { id: '007', amount: '-5', any: -2.5 } },
    { fields: { id: '1234567890123456789', amount: '1.50', any: 1234567890123456 } },
    { fields: { id: '12', amount: '', any: '-1+1' } },
    { fields: { id: '1e5', amount: '0', any: true } },
  ];
  const [cells] = sheetsOf(await buffer(xlsx(await table(rows), 4, ignored)));
  expect(cells).toMatchObject({ A2: '007', A3: '1234567890123456789', A4: '12', A5: '1e5', B2: -5, B3: 1.5 });
  expect(cells).toMatchObject({ C2: -2.5, C3: '1234567890123456', C4: '-1+1', C5: true });
  const lines = await asCsv(await table(rows), { keepControls: true, changed: ignored });
  expect(lines[1]?.slice(0, 3)).toEqual(['007', '-5', '-2.5']);
  expect(lines[3]?.[2]).toBe("'-1+1");
});

test('columns are the union of all rows, and a clash of names loses nothing', async () => {
  const clashing = await table([
    {
      fields: JSON.parse('{"Status":"open","stint_status":1,"__proto__":2}'),
      output: { status: 'x', tags: ['a'] },
    },
    { source: 'more.csv', fields: { output: 'theirs', tags: 't' }, output: 'plain' },
    { source: 'note.txt', text: 'A whole file', output: { output: 3 } },
  ]);
  const [header, ...rows] = await asCsv(clashing, { keepControls: true, changed: ignored });
  expect(header?.join(' ')).toBe(
    'Status stint_status __proto__ output tags source text index stint_source stint_stint_status error duplicateOf ' +
      'stint_output output_status output_tags output_output',
  );
  expect(rows.map((row) => row.join())).toEqual([
    'open,1,2,,,,,0,in.csv,ok,,,,x,["a"],',
    ',,,theirs,t,,,1,more.csv,ok,,,plain,,,',
    ',,,,,note.txt,A whole file,2,note.txt,ok,,,,,,3',
  ]);
});

test('what a worksheet cannot hold goes on in the next column or sheet', async () => {
  const long = `${'a'.repeat(32_766)}😀${'b'.repeat(40_000)}`;
  const said: string[] = [];
  const sheets = sheetsOf(
    await buffer(xlsx(await notes([long, 'two', 'three']), 3, (what) => said.push(what), 2)),
  );
  expect(sheets).toMatchObject([
    { A1: 'note', B1: 'note (2)', C1: 'note (3)', D1: 'index', A3: 'two', D3: 1 },
    { A1: 'note', A2: 'three', D2: 2 },
  ]);
  const pieces = ['A2', 'B2', 'C2'].map((place) => String(sheets[0]?.[place]));
  expect(pieces.join('')).toBe(long);
  expect(pieces.every((piece) => piece.length <= 32_767 && piece.isWellFormed())).toBe(true);
  expect(said).toHaveLength(1);

  const wide = await table([
    { fields: Object.fromEntries(Array.from({ length: 16_384 }, (_, n) => [`c${n}`, n])) },
  ]);
  expect(() => xlsx(wide, 1, ignored)).toThrow('16384 columns');
});

test('an export that fails half way leaves the earlier file and nothing else', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'stint-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'a.xlsx'), 'earlier');
  async function* pages() {
    yield [['one']];
    throw new Error('Postgres went away');
  }
  const workbook = xlsx({ ...(await notes(['one'])), pages: pages() }, 2, ignored);
  await expect(writeWhole(join(folder, 'a.xlsx'), workbook)).rejects.toThrow('went away');
  expect(readdirSync(folder)).toEqual(['a.xlsx']);
  expect(readFileSync(join(folder, 'a.xlsx'), 'utf8')).toBe('earlier');
});
