import { describe, expect, test } from 'vitest';
import { jsonl, readFile, readFolder, refusal } from './support.js';

describe('choosing fields', () => {
  test('obvious fields are guessed, and the guess is reported', async () => {
    const csv =
      'Ticket ID,Subject,Review Text,Speaker,Created At,Thread\n007,Late box,It came late,ann,1/2/24,t1\n';
    const { records, report } = await readFile('a.csv', csv);
    expect(records).toMatchObject([
      { id: '007', text: 'It came late', role: 'ann', time: '1/2/24', conversation: 't1' },
    ]);
    expect(Object.keys(records[0]?.fields ?? {}).join()).toBe(csv.split('\n')[0]);
    expect(report.files).toMatchObject([{ textField: 'Review Text', idField: 'Ticket ID', guessed: true }]);
  });

  test('with no telling name, the one column of prose is the text', async () => {
    const { texts } = await readFile(
      'a.csv',
      'Kunde,Meinung\nAnn Lee,Die Ware kam leider viel zu spät bei uns an\n',
    );
    expect(texts).toEqual(['Die Ware kam leider viel zu spät bei uns an']);
  });

  test('a text column that is blank throughout is never replaced by another', async () => {
    const csv = 'id,customer,comment\n1,Ann Lee,\n2,Bob Ray, \n';
    expect(await refusal(readFile('a.csv', csv))).toMatch(/"comment" is blank.*--text-field/);
    expect((await readFile('a.csv', csv, { textField: 'comment' })).texts).toEqual(['', ' ']);
    expect((await readFile('a.csv', csv, { textOptional: true })).texts).toEqual(['', '']);
    for (const other of ['id,customer,Meinung\n1,Ann Lee,\n', 'id,customer,comment\n1,Ann Lee,5\n'])
      expect(await refusal(readFile('a.csv', other))).toContain('--text-field');
    expect((await readFile('a.csv', 'id,body,comment\n1,It broke,\n')).texts).toEqual(['It broke']);
  });

  test('an ambiguous text lists the candidates, unless the template needs none', async () => {
    const csv = 'id,question,answer\n1,Why so?,Just because\n';
    expect(await refusal(readFile('a.csv', csv))).toMatch(/"question", "answer".*--text-field/);
    expect(await refusal(readFolder({ 'a.csv': csv, 'b.txt': 'b' }))).toContain('"question", "answer"');
    expect((await readFile('a.csv', csv, { textOptional: true })).texts).toEqual(['']);
    const named = await readFile('a.csv', csv, { textField: 'ANSWER', idField: 'id' });
    expect(named.texts).toEqual(['Just because']);
    expect(named.report.files[0]?.guessed).toBe(false);
  });

  test('an ambiguous id is left out with a warning', async () => {
    const { ids, warnings } = await readFile('a.csv', 'order_id,user_id,text\n1,5,a\n2,6,b\n');
    expect(ids).toEqual([null, null]);
    expect(warnings).toMatch(/"order_id", "user_id".*--id-field/);
  });

  test('a field that does not exist is an error that lists those that do', async () => {
    const content = jsonl({ key: 1, body: 'a' });
    expect(await refusal(readFile('a.jsonl', content, { textField: 'bdy' }))).toMatch(
      /"key", "body".*--text-field/,
    );
    expect(await refusal(readFile('a.jsonl', content, { idField: 'n' }))).toContain('--id-field');
  });

  test('blank text stays a record, and a line that lacks the field is counted in a warning', async () => {
    const { texts, warnings } = await readFile(
      'a.jsonl',
      jsonl({ text: '' }, { text: null }, { txt: 'x' }, { Text: 'y' }),
    );
    expect(texts).toEqual(['', '', '', 'y']);
    expect(warnings).toContain('no field "text" in 1 row, first at line 3');
  });

  test('a dotted name reaches into an object', async () => {
    const content = jsonl({ messages: [{ content: 'deep' }] });
    expect((await readFile('a.jsonl', content, { textField: 'messages.0.content' })).texts).toEqual(['deep']);
  });
});
