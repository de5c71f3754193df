import { unzipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { readFile, refusal, xlsx, zip } from './support.js';

const fieldsOf = async (...args: Parameters<typeof readFile>) =>
  (await readFile(...args)).records.map(({ fields }) => fields);

describe('a header of several rows', () => {
  const qualtrics = 'StartDate,ResponseId,Q1\nStart Date,Response ID,What went wrong?\n';
  const ids = '"{""ImportId"":""startDate""}","{""ImportId"":""_recordId""}","{""ImportId"":""QID1""}"\n';
  const answer = { StartDate: '2026-05-01', ResponseId: 'R_1', Q1: 'It came late' };

  test.each([
    ['Qualtrics', `${qualtrics}${ids}2026-05-01,R_1,It came late`, answer],
    ['Qualtrics with an empty row', `${qualtrics},,\n${ids}2026-05-01,R_1,It came late`, answer],
    ['Qualtrics with no row of ids', `${qualtrics}2026-05-01,R_1,It came late`, answer],
    [
      'SurveyMonkey',
      'Respondent ID,Why?,Pets,\n,Open-Ended Response,Cat,Dog\n101,It came late,Cat,',
      { 'Respondent ID': '101', 'Why?': 'It came late', 'Pets Cat': 'Cat', 'Pets Dog': '' },
    ],
    [
      'a sheet with groups, saved as CSV',
      'id,From,,To,,text\n,Name,City,Name,Zip,\n1,Ann,York,Bo,123,It came late',
      { id: '1', 'From Name': 'Ann', City: 'York', 'To Name': 'Bo', Zip: '123', text: 'It came late' },
    ],
  ])('is found in %s', async (_, csv, fields) => {
    expect(await fieldsOf('a.csv', csv, { textOptional: true })).toEqual([fields]);
  });

  test.each([[['A2:A3', 'B2:C2', 'D2:D3', 'A1:D1']], [['B2:C2']]])(
    'is found in a sheet that merges %j',
    async (merges) => {
      const rows = [
        ['Orders'],
        ['id', 'Buyer', null, 'text'],
        [null, 'Name', 'City'],
        ['1', 'Ann', 'York', 'Late'],
      ];
      expect(await fieldsOf('a.xlsx', xlsx({ S: rows }, { merges }))).toEqual([
        { id: '1', Name: 'Ann', City: 'York', text: 'Late' },
      ]);
    },
  );

  test('is not guessed where the row could be a record, and --header-rows settles it', async () => {
    const csv = '\nage,score,text\nYour age,Marks out of ten,Anything else?\n30,7,Late\n41,9,Fine\n';
    expect(await refusal(readFile('a.csv', csv))).toMatch(
      /row 3 .* --header-rows 3 if it is, or --header-rows 2/,
    );
    expect((await readFile('a.csv', csv, { headerRows: 3 })).texts).toEqual(['Late', 'Fine']);
    expect((await readFile('a.csv', csv, { headerRows: 2 })).texts).toEqual([
      'Anything else?',
      'Late',
      'Fine',
    ]);
    expect(await refusal(readFile('a.csv', csv, { headerRows: 1 }))).toContain('nothing above row 2');
  });

  test('does not take a first record that has gaps', async () => {
    const { texts, warnings } = await readFile(
      'a.csv',
      'name,age,score,text\nAnn,n/a,-,Late\nBo,30,7,Wet\nCy,41,9,Fine\n',
    );
    expect([texts, warnings]).toEqual([['Late', 'Wet', 'Fine'], '']);
  });
});

test.each([
  [['2026-05-01', '2026-05-02']],
  [['1 May 2026', '12 June 2026']],
  [['ORD-001', 'ORD-002']],
  [['ann@example.com', 'bo@example.com']],
])('a list of %j has no header', async (values) => {
  expect((await readFile('a.csv', values.join('\n'))).texts).toEqual(values);
});

test('a list of words says what was taken as its header, and --header-rows 0 keeps it', async () => {
  expect((await readFile('a.csv', 'apple\npear\n')).warnings).toContain('"apple" was taken as its header');
  expect((await readFile('a.csv', 'apple\npear\n', { headerRows: 0 })).texts).toEqual(['apple', 'pear']);
});

describe('xlsx', () => {
  test('a merged cell is the value of every cell that it covers', async () => {
    const rows = [
      ['id', 'buyer', 'payer', 'text'],
      ['1', 'Acme', null, 'Late'],
      ['2', null, null, 'Wet'],
      ['3', null, 'Bo', 'Fine'],
    ];
    const fields = await fieldsOf('a.xlsx', xlsx({ S: rows }, { merges: ['B2:C3'] }));
    expect(fields.map(({ buyer, payer }) => [buyer, payer])).toEqual([
      ['Acme', 'Acme'],
      ['Acme', 'Acme'],
      ['', 'Bo'],
    ]);
  });

  test.each([
    ['0.0%', '0.075', '7.5%'],
    [9, '0.5', '50%'],
    [4, '1234.5', '1,234.50'],
    ['#,##0.00\\ [$€-407]', '-1234.5', '-1,234.50 €'],
    ['_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', '12', '$12.00'],
    ['0.00E+00', '123456789012', '123456789012'],
    [';;;', '5', '5'],
  ])('the format %j shows %s as %s', async (format, value, shown) => {
    const book = xlsx({ S: [['text'], [['s="4"', `<v>${value}</v>`]]] }, { formats: [format] });
    expect((await readFile('a.xlsx', book)).texts).toEqual([shown]);
  });

  test('its parts may lie anywhere that the package says', async () => {
    const parts = Object.entries(unzipSync(xlsx({ S: [['text'], ['Late']] })));
    const book = zip({
      ...Object.fromEntries(
        parts.map(([name, part]) => [name.replace('xl/', 'data/').replace('workbook', 'book'), part]),
      ),
      '_rels/.rels':
        '<Relationships><Relationship Type="types/officeDocument" Target="/data/book.xml"/></Relationships>',
    });
    expect((await readFile('download', book)).texts).toEqual(['Late']);
  });
});
