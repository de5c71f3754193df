import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { htmlActivities } from '../../inputs/chats/gemini-html.js';
import { Reading } from '../../inputs/reading.js';
import { distinctNamer } from '../../inputs/tables/columns.js';
import { csvGrid } from '../../inputs/tables/csv.js';
import { decode } from '../../inputs/text/decode.js';
import { jsonEntries } from '../../inputs/text/json-layout.js';
import { splitLines } from '../../inputs/text/lines.js';
import { card, page } from './exports.js';
import { check, words } from './property.js';
import { escapeXml, json, jsonl, readFile, xlsx, zip, zstd } from './support.js';

const awkward = fc.constantFrom(...'"\\,;\t\n\r {}[]:<&\0\u2028é😀', '\r\n', '""', '_x0041_', 'text');
const anyText = fc.string({
  unit: fc.oneof(awkward, fc.string({ unit: 'grapheme', minLength: 1, maxLength: 1 })),
});
const anyTexts = fc.array(anyText, { minLength: 1, maxLength: 8 });
const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 5 });
const lineEnd = fc.constantFrom('\n', '\r\n', '\r');
const reading = () => new Reading('test', {});
const quoted = (cell: string) => `"${cell.replaceAll('"', '""')}"`;

async function* inPieces<T extends string | Buffer>(whole: T, sizes: number[]) {
  for (let start = 0, n = 0; start < whole.length; n++) {
    const end = start + (sizes[n % sizes.length] ?? 1);
    yield whole.slice(start, end) as T;
    start = end;
  }
}

async function all<T>(items: AsyncIterable<T>) {
  const list = [];
  for await (const each of items) list.push(each);
  return list;
}

describe('where a stream is cut makes no difference to', () => {
  test('decoding', () =>
    check(
      [anyText, fc.constantFrom('utf-8', 'utf-16le', 'utf-16be'), cuts],
      async (tail, encoding, sizes) => {
        const text = 'x'.repeat(1020) + tail;
        const bytes = iconv.encode(text, encoding, { addBOM: true });
        expect((await all(decode(inPieces(bytes, sizes), encoding, 'a.txt'))).join('')).toBe(text);
      },
    ));

  test('lines', () =>
    check([anyText, cuts], async (text, sizes) => {
      const lines = await all(
        splitLines(inPieces(`${text}.`, sizes), reading(), { limit: 1e6, loneCr: true }),
      );
      expect(lines.flat()).toEqual(
        `${text}.`.split(/\r\n?|\n/).map((line, n) => ({ line: n + 1, text: line })),
      );
    }));

  test('the items of a JSON array', () =>
    check(
      [fc.array(fc.oneof(fc.jsonValue(), anyText)), fc.jsonValue(), fc.nat(2), cuts],
      async (items, other, indent, sizes) => {
        const text = JSON.stringify({ before: other, a: { b: items }, after: other }, null, indent);
        const layout = { kind: 'wrapped' as const, path: ['a', 'b'] };
        const entries = (
          await all(jsonEntries(inPieces(text, sizes), reading(), { layout, limit: 1e6 }))
        ).flat();
        expect(entries.map((entry) => json(JSON.parse(entry.text)))).toEqual(items.map(json));
        for (const entry of entries)
          expect(text.split('\n')[entry.line - 1]).toContain(entry.text.split('\n')[0]);
      },
    ));

  test('CSV rows and their lines', () =>
    check([fc.array(anyTexts), lineEnd, cuts], async (rows, end, sizes) => {
      const lines = rows.map((cells) => cells.map(quoted).join(',') + end);
      const pieces = decode(
        inPieces(Buffer.from(`${'-'.repeat(1020)}${end}${lines.join('')}`), sizes),
        'utf-8',
        'a.csv',
      );
      const grid = await all(csvGrid(pieces, { delimiter: ',', spaced: false, certain: true }, reading()));
      expect(grid.flat().slice(1)).toEqual(
        rows.map((cells, n) => ({
          line:
            lines
              .slice(0, n)
              .join('')
              .split(/\r\n?|\n/).length + 1,
          cells,
        })),
      );
    }));

  test("the cards of Gemini's HTML", () =>
    check([fc.array(words), cuts], async (prompts, sizes) => {
      const html = page(
        ...prompts.map((text) => card(`${escapeXml(text)}<br>Jan 1, 2026, 1:00:00 AM UTC<br><p>Reply</p>`)),
      );
      const cards = await all(htmlActivities(inPieces(html, sizes), reading()));
      expect(cards.map(({ title, replies }) => [title, replies])).toEqual(
        prompts.map((text) => [text, ['<p>Reply</p>']]),
      );
    }));
});

describe('any text comes back exactly from', () => {
  const idsOf = (texts: string[]) => texts.map((_, n) => `00${n}`);
  const roundTrip = async (name: string, content: string | Uint8Array, texts: string[]) => {
    const result = await readFile(name, content);
    expect([result.ids, result.texts]).toEqual([idsOf(texts), texts]);
  };

  test('JSONL, however it is packed', () =>
    check([anyTexts, lineEnd, fc.nat(3)], async (texts, end, packing) => {
      const plain = texts.map((text, n) => json({ id: `00${n}`, text }) + end).join('');
      await roundTrip(
        'a',
        [plain, gzipSync(plain), zstd(plain), zip({ 'a.jsonl': plain })][packing] ?? '',
        texts,
      );
    }));

  test('JSON', () =>
    check([anyTexts, fc.boolean(), fc.nat(2)], async (texts, wrapped, indent) => {
      const rows = texts.map((text, n) => ({ text, id: `00${n}` }));
      await roundTrip('a.json', JSON.stringify(wrapped ? { rows } : rows, null, indent), texts);
    }));

  test('CSV, in any dialect and Unicode encoding', () =>
    check(
      [anyTexts, fc.constantFrom(...',;\t|'), lineEnd, fc.constantFrom('utf-8', 'utf-16le'), fc.boolean()],
      async (texts, delimiter, end, encoding, titled) => {
        const cell = (text: string) =>
          /["\r\n]/.test(text) || text.includes(delimiter) ? quoted(text) : text;
        const rows = [['id', 'text'], ...texts.map((text, n) => [`00${n}`, cell(text)])].map((row) =>
          row.join(delimiter),
        );
        const content = [...(titled ? ['Monthly report', ''] : []), ...rows].join(end);
        await roundTrip('a.csv', iconv.encode(content, encoding, { addBOM: true }), texts);
      },
      300,
    ));

  test('xlsx', () =>
    check([anyTexts, fc.boolean()], async (texts, inline) => {
      await roundTrip(
        'a.xlsx',
        xlsx({ S: [['id', 'text'], ...texts.map((text, n) => [`00${n}`, text])] }, { inline }),
        texts,
      );
    }));

  test('Parquet', () =>
    check([anyTexts], async (texts) => {
      const columnData = [
        { name: 'id', data: idsOf(texts) },
        { name: 'text', data: texts },
      ];
      await roundTrip('a.parquet', Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 3 })), texts);
    }));

  test('a text file', () =>
    check([anyText], async (tail) => {
      const text = `Some notes that were typed by hand. ${tail}`;
      expect((await readFile('a.md', text)).texts).toEqual([text]);
    }));
});

test('a whole number of any length is an id as typed', () =>
  check([fc.bigInt()], async (number) => {
    const { records } = await readFile('a.jsonl', `{"id":${number},"text":"${number}"}\n`);
    expect([records[0]?.id, String(records[0]?.fields.id)]).toEqual([`${number}`, `${number}`]);
  }));

test('sources are distinct and stay inside a folder, whatever an archive calls its files', () => {
  const name = fc.string({
    unit: fc.constantFrom('..', '.', '/', '\\', 'a', 'A', 'C:', '\0', ' '),
    maxLength: 6,
  });
  return check([fc.uniqueArray(name, { minLength: 1 })], async (names) => {
    const { sources } = await readFile(
      'a.zip',
      zip(Object.fromEntries(names.map((each) => [`${each}/x.txt`, 'x']))),
    );
    expect(new Set(sources.map((source) => source.toLowerCase())).size).toBe(names.length);
    for (const source of sources) expect(source).not.toMatch(/^\/|^.:|\\|(^|\/)\.\.?(\/|$)|\p{Cc}/u);
  });
});

test.each([
  ['a.csv', Buffer.from('id,text\r\n1,"a ""b"", c"\r\n2,é\r\n')],
  ['a.json', Buffer.from(json({ data: [{ id: 1, text: 'a\\"' }, { text: ['é'] }] }))],
  ['a.jsonl.gz', gzipSync(jsonl({ text: 'a' }, { text: 'b' }))],
  ['a.jsonl.zst', zstd(jsonl({ text: 'a' }, { text: 'b' }))],
  ['a.zip', zip({ 'a.txt': 'a', 'b.zip': zip({ 'c.txt': 'c' }) }, 0)],
  ['a.xlsx', xlsx({ S: [['text'], ['a']] })],
  ['a.html', Buffer.from(page(card('Prompted a<br>Jan 1, 2026, 1:00:00 AM UTC<br><p>b</p>')))],
])('damage to %s gives records or a usage error, never a crash', (name, bytes) =>
  check(
    [fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 }), fc.option(fc.nat())],
    async (changes, cut) => {
      const damaged = Buffer.from(bytes);
      for (const [position, byte] of changes) damaged[position % damaged.length] = byte;
      const outcome = await readFile(
        name,
        damaged.subarray(0, cut === null ? undefined : cut % damaged.length),
      ).then(
        () => 'records',
        (error) => error.kind ?? error,
      );
      expect(['records', 'usage']).toContain(outcome);
    },
  ),
);

test('a repeated column name gets the first number that is free', () => {
  const names = ['a', 'a (3)', 'a', 'a', 'a (2)', 'b', 'a'].map(distinctNamer());
  expect(names).toEqual(['a', 'a (3)', 'a (2)', 'a (4)', 'a (2) (2)', 'b', 'a (5)']);
});
