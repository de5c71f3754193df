import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { readFile, refusal, xlsx } from './support.js';

describe('xlsx', () => {
  test('cells are read as a person would copy them', async () => {
    const rich = '<is><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></is>';
    const { records } = await readFile(
      'a.xlsx',
      xlsx({
        S: [
          ['Comments'],
          [],
          [null, 'id', 'text', 'day', 'moment', 'sum', 'ok', 'big', 'none'],
          [
            null,
            ['s="3"', '<v>7</v>'],
            ['t="inlineStr"', rich],
            ['s="1"', '<v>45352</v>'],
            ['s="2"', '<v>45352.5</v>'],
            ['', '<f>0.1+0.2</f><v>0.30000000000000004</v>'],
            ['t="b"', '<v>1</v>'],
            ['', '<v>1.23456789012345E+18</v>'],
          ],
        ],
      }),
    );
    expect(records.map((record) => record.fields)).toEqual([
      {
        id: '007',
        text: '東京',
        day: '2024-03-01',
        moment: '2024-03-01T12:00:00',
        sum: '0.3',
        ok: 'TRUE',
        big: '1234567890123450000',
        none: '',
      },
    ]);
  });

  test('dates of old Mac workbooks are the same days', async () => {
    const book = xlsx(
      {
        S: [
          ['text', 'date'],
          ['a', ['s="1"', '<v>43890</v>']],
        ],
      },
      { date1904: true },
    );
    expect((await readFile('a.xlsx', book)).records[0]?.time).toBe('2024-03-01');
  });

  test('the sheet with a table is read and the others are named, unless --sheet chooses', async () => {
    const book = xlsx({
      Notes: [['Read this first.'], ['And this.']],
      Jan: [['text'], ['jan']],
      Feb: [['text'], ['feb']],
      Blank: [],
    });
    const { texts, warnings } = await readFile('a.xlsx', book);
    expect(texts).toEqual(['jan']);
    expect(warnings).toContain('read the sheet "Jan", not "Feb", "Notes". Choose with --sheet');
    for (const sheet of ['feb', '3'])
      expect((await readFile('a.xlsx', book, { sheet })).texts).toEqual(['feb']);
    expect(await refusal(readFile('a.xlsx', book, { sheet: 'Mar' }))).toContain(
      '"Notes", "Jan", "Feb", "Blank"',
    );
  });
});

describe('Parquet', () => {
  const columnData = [
    { name: 'id', data: [1234567890123456789n, 2n, 3n], type: 'INT64' as const },
    { name: 'text', data: ['a', null, 'c'], type: 'STRING' as const },
    { name: 'time', data: [new Date(0), null, null], type: 'TIMESTAMP' as const },
  ];
  const bytes = Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 2 }));

  test('every row group is read, and 64-bit ids are not rounded', async () => {
    const { ids, texts, records } = await readFile('a.bin', bytes);
    expect(ids).toEqual(['1234567890123456789', '2', '3']);
    expect(texts).toEqual(['a', '', 'c']);
    expect(records[0]?.time).toBe('1970-01-01T00:00:00.000Z');
  });

  test('decimals are not rounded', async () => {
    const price = {
      name: 'price',
      type: 'INT64',
      converted_type: 'DECIMAL',
      scale: 2,
      precision: 18,
      repetition_type: 'REQUIRED',
    } as const;
    const file = parquetWriteBuffer({
      columnData: [{ name: 'price', data: [123456789012345678n, -5n] }],
      schema: [{ name: 'root', num_children: 1 }, price],
    });
    const { texts } = await readFile('a.parquet', Buffer.from(file), { textField: 'price' });
    expect(texts).toEqual(['1234567890123456.78', '-0.05']);
  });

  test('a truncated file is an error', async () => {
    expect(await refusal(readFile('a.parquet', bytes.subarray(0, -9)))).toContain(
      'truncated or damaged Parquet',
    );
  });
});
