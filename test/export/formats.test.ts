import { randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { writeAtomically } from '../../client/export/file.js';
import { FORMATS, type Format, formatOf } from '../../client/export/format.js';
import { csv } from '../../client/export/formats/csv.js';
import { jsonl } from '../../client/export/formats/jsonl.js';
import { markdown } from '../../client/export/formats/markdown.js';
import { xlsx } from '../../client/export/formats/xlsx.js';
import { tableOf } from '../../client/export/table.js';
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
const TO_FILE = { toFile: true, changed() {}, warn() {} };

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

      const [cells = {}] = sheetsOf(await buffer(xlsx(await notes(texts), TO_FILE)));
      expect(texts.map((_, at) => cells[`A${at + 2}`])).toEqual(texts);

      const [, ...rows] = await asCsv(await notes(texts), TO_FILE);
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
  const [cells] = sheetsOf(await buffer(xlsx(await table(rows), TO_FILE)));
  expect(cells).toMatchObject({ A2: '007', A3: '1234567890123456789', A4: '12', A5: '1e5', B2: -5, B3: 1.5 });
  expect(cells).toMatchObject({ C2: -2.5, C3: '1234567890123456', C4: '-1+1', C5: true });
  const lines = await asCsv(await table(rows), TO_FILE);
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
  const [header, ...rows] = await asCsv(clashing, TO_FILE);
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
    await buffer(
      xlsx(await notes([long, 'two', 'three']), { ...TO_FILE, changed: (what) => said.push(what) }, 2),
    ),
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
  expect(() => xlsx(wide, TO_FILE)).toThrow('16384 columns');
});

/** Each format's rows, headings first. */
const READ_BACK: Record<Format, (bytes: Buffer) => unknown[][]> = {
  jsonl(bytes) {
    const rows = linesOf(String(bytes));
    return [Object.keys(rows[0]), ...rows.map(Object.values)];
  },
  csv: csvRows,
  xlsx(bytes) {
    const rows: unknown[][] = [];
    for (const [place, cell] of Object.entries(sheetsOf(bytes)[0] ?? {})) {
      const at = Number(place.slice(1)) - 1;
      rows[at] = [...(rows[at] ?? []), cell];
    }
    return rows;
  },
  md: (bytes) =>
    String(bytes)
      .trimEnd()
      .split('\n')
      .toSpliced(1, 1)
      .map((line) => line.slice(2, -2).split(' | ')),
};

describe.each(Object.keys(FORMATS) as Format[])('the format %s', (format) => {
  test('is chosen by its name, its aliases and their extensions', () => {
    for (const name of [format, ...FORMATS[format].aliases]) {
      expect(formatOf(name, 'a.other')).toBe(format);
      expect(formatOf(undefined, `a.${name.toUpperCase()}`)).toBe(format);
    }
  });

  test('writes the headings and one row for each record, in order', async () => {
    const write = await FORMATS[format].load();
    const texts = ['Zoë, 你好', 'same', 'same', '007'];
    const [headings, ...rows] = READ_BACK[format](await buffer(write(await notes(texts), TO_FILE)));
    expect(headings?.slice(0, 3)).toEqual(['note', 'index', 'status']);
    expect(rows.map((row) => row.slice(0, 3).map(String))).toEqual(
      texts.map((note, at) => [note, `${at}`, 'ok']),
    );
  });

  test('streams: output starts long before the last row is read', async () => {
    const write = await FORMATS[format].load();
    let pagesRead = 0;
    async function* pages() {
      for (; pagesRead < 5000; pagesRead++) yield [[randomBytes(5000).toString('hex')]];
    }
    let size = 0;
    for await (const chunk of write({ ...(await notes(['one'])), rowCount: 5000, pages: pages() }, TO_FILE)) {
      size += chunk.length;
      if (size > 100_000) break;
    }
    expect(pagesRead).toBeGreaterThan(0);
    expect(pagesRead).toBeLessThan(1000);
  });

  test('leaves the earlier file and nothing else when it fails half way', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'stint-test-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const path = join(folder, 'a');
    writeFileSync(path, 'earlier');
    async function* pages() {
      yield [['one']];
      throw new Error('Postgres went away');
    }
    const write = await FORMATS[format].load();
    const content = write({ ...(await notes(['one', 'two'])), pages: pages() }, TO_FILE);
    await expect(writeAtomically(path, content)).rejects.toThrow('went away');
    expect(readdirSync(folder)).toEqual(['a']);
    expect(readFileSync(path, 'utf8')).toBe('earlier');
  });
});
