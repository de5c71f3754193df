import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { decodeText } from '../../core/text/decode.js';
import { json, jsonl, readFile, readFolder, refusal } from './support.js';

describe('JSON and JSONL', () => {
  test('numbers stay as typed', async () => {
    const lines = ['1234567890123456789', '1.10', '"007"', '0'].map(
      (id) =>
        `{"id": ${id}, "text": "12345678901234567890", "n": [9007199254740993, 0.30000000000000004, NaN]}`,
    );
    const { ids, records } = await readFile('a.jsonl', lines.join('\n'));
    expect(ids).toEqual(['1234567890123456789', '1.10', '007', '0']);
    expect(records[0]?.fields).toEqual({
      id: '1234567890123456789',
      text: '12345678901234567890',
      n: ['9007199254740993', 0.30000000000000004, null],
    });
  });

  test.each(['\n', '\r\n', '\r'])('text is passed on exactly, with lines ended by %j', async (end) => {
    const texts = ['a\0b', '\ud800', 'a\u2028b\u0085c', ' padded\r\n'];
    expect((await readFile('a.jsonl', texts.map((text) => json({ text }) + end).join(''))).texts).toEqual(
      texts,
    );
  });

  test.each([1, 2, 3])('a malformed line %i stops the reading, unless --skip-bad', async (line) => {
    const content = ['{"text":"a"}', '{"text":"b"}'].toSpliced(line - 1, 0, '{"text":"cut').join('\n');
    expect(await refusal(readFile('a.jsonl', content))).toMatch(
      new RegExp(`a.jsonl, line ${line}: .*--skip-bad`),
    );
    const { texts, skipped } = await readFile('a.jsonl', content, { skipBad: true });
    expect([texts, skipped('malformed')]).toEqual([['a', 'b'], 1]);
  });

  test.each(['null', '7', '[1]', '"stray"'])('%s among objects is malformed', async (line) => {
    expect(await refusal(readFile('a.jsonl', `{"text":"a"}\n${line}\n`))).toContain(
      'line 2: expected an object',
    );
  });

  const two = [{ text: 'a' }, { text: 'b' }];
  test.each([
    ['an array', JSON.stringify(two, null, 2)],
    ['an array of strings', '["a", "b"]'],
    ['an array of rows', '[["id","text"],[1,"a"],[2,"b"]]'],
    ['a wrapped array', JSON.stringify({ title: 'x', tags: ['t'], tickets: two, next: null }, null, 1)],
    ['a deeply wrapped array', json({ users: [{ name: 'n' }], result: { page: { items: two } } })],
    ['indented objects', two.map((row) => JSON.stringify(row, null, 2)).join('\n')],
    ['objects run together', two.map(json).join('')],
    ['JSONL', jsonl(...two)],
    ['a fenced array', `\`\`\`json\n${json({ data: two })}\n\`\`\`\n`],
    ['CSV', 'id,text\n1,a\n2,b\n'],
  ])('a .json file may hold %s', async (_, content) => {
    expect((await readFile('a.json', content)).texts).toEqual(['a', 'b']);
  });

  test('one object with text of its own is a record, whatever arrays it has', async () => {
    const record = { body: 'The post', tags: ['x', 'y'], authors: [{ name: 'Ann' }] };
    expect((await readFile('a.json', json(record))).texts).toEqual(['The post']);
    expect((await readFolder({ 'a.json': json(record), 'b.jsonl': jsonl(record) })).texts).toHaveLength(2);
  });

  test('of several likely arrays, --sheet picks one', async () => {
    const content = json({ train: two, test: [{ text: 'c' }] });
    expect(await refusal(readFile('a.json', content))).toMatch(/"train", "test".*--sheet/);
    expect((await readFile('a.json', content, { sheet: 'test' })).texts).toEqual(['c']);
  });

  test('a bad item and a cut array are errors with their line', async () => {
    const bad = '[\n{"text": "a"},\n{\n"text": "b"\n"n": 1},\n{"text": "c"}]';
    expect(await refusal(readFile('a.json', bad))).toContain('line 5');
    expect((await readFile('a.json', bad, { skipBad: true })).texts).toEqual(['a', 'c']);
    expect(await refusal(readFile('a.json', '[\n{"text": "a"},\n{"text": "b"}'))).toMatch(
      /line 3: .*cut short/,
    );
  });
});

describe('CSV and TSV', () => {
  test.each([
    ['semicolons and decimal commas', 'id;n;text\n1;1,5;a, b\n2;2,5;c\n'],
    ['a sep= line', 'sep=|\r\nid|text\r\n1|a, b\r\n2|c\r\n'],
    ['a space after each comma', 'id, text\n1, "a, b"\n2, c\n'],
    ['a title', 'Feedback,\n,\nid,text\n1,"a, b"\n2,c\n'],
    ['export details', 'Date,2026-01-01\nOwner:,Ann\nid,n,text\n1,0,"a, b"\n2,0,c\n'],
    ['group names', 'Key,Detail,Detail\nid,n,text\n1,0,"a, b"\n2,0,c\n'],
    ['units and a total', 'id,n,text\n,kg,\n1,4,"a, b"\n2,5,c\nTotal,9,\n'],
    ['empty rows and columns', '\n,,,\n,ID , TEXT,\n,1,"a, b",\n,,,\n  \n,2,c,\n\n'],
    ['doubled line ends', 'id,text\r\r\n1,"a, b"\r\r\n2,c\r\r\n'],
    ['its header repeated', 'id,text\n1,"a, b"\nid,text\n2,c'],
    ['a code fence', '```csv\nid,text\n1,"a, b"\n2,c\n```\n'],
  ])('a file with %s reads as the plain one does', async (_, content) => {
    const { ids, texts } = await readFile('a.csv', content);
    expect([ids, texts]).toEqual([
      ['1', '2'],
      ['a, b', 'c'],
    ]);
  });

  test.each([
    'text\nWell, fine\nGood, thanks\n',
    '# Source: shop\ntext\n"Well, fine"\n"Good, thanks"\n',
    'Weekly report\n\ntext\n"Well, fine"\n"Good, thanks"\n',
    ',text\n0,"Well, fine"\n1,"Good, thanks"\n',
  ])('one column of text is read whole from %j', async (content) => {
    expect((await readFile('a.csv', content)).texts).toEqual(['Well, fine', 'Good, thanks']);
  });

  test('a value that looks like a column name does not move the header', async () => {
    const csv = 'Art,Meinung\n\nBug,Es geht nicht mehr\n\nFeedback,Alles gut\n';
    expect((await readFile('a.csv', csv, { textField: 'Meinung' })).texts).toHaveLength(2);
    expect((await readFile('a.csv', csv)).texts).toHaveLength(2);
  });

  test.each([
    ['text,n\nFirst one,1\nSum,7\n', {}, ['First one', 'Sum']],
    ['word,n\nApple,1\nTotal,7\n', { textField: 'word' }, ['Apple', 'Total']],
    ['id,text\n1,a\nTotal,7\n', {}, ['a', '7']],
    ['id,text\n,none\n1,5\n2,6\n', {}, ['none', '5', '6']],
    ['text\nfirst\n```\nlast\n', {}, ['first', '```', 'last']],
    ['sku,n\nA1,1\nSum,7\n', { textOptional: true }, ['', '']],
  ])('no row whose text is filled is left out of %j', async (content, options, texts) => {
    expect((await readFile('a.csv', content, options)).texts.length).toBe(texts.length);
    if (!('textOptional' in options))
      expect((await readFile('a.csv', content, options)).texts).toEqual(texts);
  });

  test('a last row whose text is "Total" is a record', async () => {
    expect((await readFile('a.csv', 'id,text\n1,a\n2,Total\n')).texts).toEqual(['a', 'Total']);
  });

  test('a file with no header loses no row', async () => {
    const { texts, warnings } = await readFile('a.csv', '1,It was fine\n2,It was not\n');
    expect(texts).toEqual(['It was fine', 'It was not']);
    expect(warnings).toContain('no header row');
  });

  test('repeated, blank and awkward headers all keep their column', async () => {
    const { records } = await readFile('a.csv', 'text,n,n,,__proto__\na,1,2,3,4\n');
    expect(json(records[0]?.fields)).toBe('{"text":"a","n":"1","n (2)":"2","column 4":"3","__proto__":"4"}');
  });

  test.each([
    ['too many fields', '3,x,y'],
    ['too few fields', '3'],
    ['a quote that runs into a later row', '3,"open'],
  ])('a row with %s is an error with its line, and --skip-bad loses no other', async (_, row) => {
    const content = `id,text\r\n1,"two\r\nlines"\r\n${row}\r\n4,d\r\n5,"e"\r\n`;
    expect(await refusal(readFile('a.csv', content))).toMatch(/a.csv, line 4: .*--skip-bad/);
    const { ids, skipped } = await readFile('a.csv', content, { skipBad: true });
    expect([ids, skipped('malformed')]).toEqual([['1', '4', '5'], 1]);
  });

  test('a file cut inside a quote is an error', async () => {
    expect(await refusal(readFile('a.csv', 'id,text\n1,a\n2,"cut he'))).toContain('line 3');
  });

  test('quotes that were never meant as quoting stay in the text', async () => {
    const texts = ['a 5" nail', '"Hi" she said', '"never closed', 'last'];
    const tsv = `id\ttext\n${texts.map((text, n) => `${n}\t${text}\n`).join('')}`;
    expect((await readFile('a.tsv', tsv)).texts).toEqual(texts);
  });

  test('a table is known by its content under any name, and prose is not one', async () => {
    expect((await readFile('a.txt', 'id\ttext\n1\ta\n')).report.files[0]?.format).toBe('tsv');
    expect((await readFile('dump', 'Nr;Meinung\n1;sehr gut\n2;nicht gut\n')).texts).toEqual([
      'sehr gut',
      'nicht gut',
    ]);
    for (const prose of [
      'Dear Ann, hello\nYes, thanks\nBye, Bob\n',
      '[1] A note\n[2] More\n',
      '{"a": 1} is JSON.\nSo there.\n',
    ]) {
      expect((await readFile('a.txt', prose)).texts).toEqual([prose]);
    }
  });
});

describe('encodings', () => {
  test.each([
    ['utf-8', true, 'Zoë 你好'],
    ['utf-16le', true, 'Zoë 你好 😀'],
    ['utf-16be', true, 'Zoë 你好'],
    ['utf-16le', false, 'Zoë'],
    ['utf-32le', true, 'Zoë 😀'],
    ['windows-1252', false, 'It’s “5 €” – café…'],
    ['windows-1252', false, 'Müller hat die Größe geändert'],
    [
      'windows-1250',
      false,
      'Zásilka přišla pozdě a krabice byla poškozená. Děkuji, ale příště už nechci čekat týden',
    ],
    ['windows-1251', false, 'Привет, это очень хороший товар и быстрая доставка'],
    ['shift_jis', false, 'この商品はとても良いです。また買いたいと思います'],
  ] as const)('%s (mark: %s) is read', async (encoding, addBOM, text) => {
    const encode = (content: string) => iconv.encode(content, encoding, { addBOM });
    const csv = await readFile('a.csv', encode(`text,id\r\n"${text}",1\r\n`));
    expect(csv.texts).toEqual([text]);
    expect(csv.warnings.includes('not UTF-8')).toBe(!encoding.startsWith('utf'));
    expect((await readFile('a.jsonl', encode(jsonl({ text })))).texts).toEqual([text]);
  });

  const POLISH =
    'Paczka dotarła późno i była uszkodzona. Proszę o zwrot pieniędzy, bo część rzeczy się stłukła, dziękuję';
  const ENGLISH = `id,text\n${'1,The parcel left the depot late.\n'.repeat(9000)}`;

  test.each([
    ['windows-1250', POLISH],
    ['windows-1252', 'The refund of £20 wasn’t received'],
  ])('%s is told from one row far down an English file', async (encoding, text) => {
    const { texts } = await readFile('a.csv', iconv.encode(`${ENGLISH}2,"${text}"\n`, encoding));
    expect(texts.at(-1)).toBe(text);
  });

  test.each([['windows-1250', 'Parcel for Dvořák']])(
    'too little %s to tell is an error, in a folder too, until it is named',
    async (encoding, text) => {
      const files = { 'a.csv': iconv.encode(`id,text\n1,${text}\n`, encoding), 'b.txt': 'Zoë' };
      expect(await refusal(readFile('a.csv', files['a.csv']))).toMatch(/a\.csv.*--encoding/);
      expect(await refusal(readFolder(files))).toMatch(/a\.csv.*--encoding/);
      expect((await readFolder(files, { encoding })).texts).toEqual([text, 'Zoë']);
      expect((await readFolder({ 'a.py': files['a.csv'], 'b.txt': 'b' })).texts).toEqual(['b']);
    },
  );

  test.each([3, 60_000])('a Windows-1252 row after %i of UTF-8 is an error', async (rows) => {
    const top = Buffer.from(`id,text\n${'1,é\n'.repeat(rows)}`);
    const content = Buffer.concat([top, Buffer.from('2,caf\xe9\n', 'latin1')]);
    expect(await refusal(readFile('a.csv', content))).toContain('--encoding');
  });

  test('a name that is unknown, or that the bytes do not fit, is an error', async () => {
    const content = Buffer.from('id,text\n1,caf\xe9\n', 'latin1');
    expect(await refusal(readFile('a.csv', content, { encoding: 'klingon' }))).toContain('--encoding is');
    expect(await refusal(readFile('a.csv', content, { encoding: 'utf-8' }))).toContain('not utf-8');
  });

  test('UTF-8 is not mistaken for what it quotes, nor for binary', async () => {
    for (const text of ['<meta charset="windows-1251"> é', '\x1b[32m✓\x1b[0m ok', '# coding: latin-1 é'])
      expect((await readFile('a.txt', text)).texts).toEqual([text]);
  });

  test('a last letter that could start a UTF-8 character is not lost', async () => {
    const content = Buffer.from('We met at the caf\xe9', 'latin1');
    expect((await readFile('a.txt', content)).texts).toEqual(['We met at the café']);
    expect(decodeText(content)).toBe('We met at the café');
  });

  test.each(['utf-8', 'utf-16le', 'utf-16be'])('a job file in %s with a mark is read', (encoding) => {
    for (const text of ['prompt: Say\r\n', 'prompt: Résumé 你好\r\n', ''])
      expect(decodeText(iconv.encode(text, encoding, { addBOM: true }))).toBe(text);
  });
});

describe('text', () => {
  test('a file is one record, or with --per-line one for each line that is not blank', async () => {
    const content = '# Title\r\n\r\nid,text\rlast\u2028line';
    expect((await readFile('a.md', content)).texts).toEqual([content]);
    const { records, skipped } = await readFile('a.txt', content, { perLine: true });
    expect(records.map(({ text, fields }) => [fields.line, text])).toEqual([
      [1, '# Title'],
      [3, 'id,text'],
      [4, 'last\u2028line'],
    ]);
    expect(skipped('blank')).toBe(1);
  });
});
