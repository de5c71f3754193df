import { describe, expect, test } from 'vitest';
import { parseLocalTime } from '../../inputs/chats/local-time.js';
import { activity, at, card, page } from './exports.js';
import { json, readFile, readFolder, readJson, refusal } from './support.js';

describe('Gemini', () => {
  test('records are grouped by chat link and put in time order; one with no link stands alone', async () => {
    const { records } = await readJson([
      activity('Prompted Third', 3, undefined, 'x'),
      activity('Prompted Alone', 2),
      activity('Prompted First', 1, '<p>Second</p>', 'x'),
    ]);
    expect(records.map((record) => [record.conversation === 'x', record.text])).toEqual([
      [true, 'First'],
      [true, 'Second'],
      [true, 'Third'],
      [false, 'Alone'],
    ]);
  });

  test('known prefixes go, unknown ones stay whole, and other activity is counted', async () => {
    const { texts, skipped } = await readJson([
      { header: 'Search', products: ['Search'], title: 'Searched for tea', time: at(9) },
      activity('Gave feedback: Good', 8, undefined, 'x'),
      activity('Used an Assistant feature', 7),
      activity('Kysyttiin: miksi', 4, 'Siksi'),
      activity('Requête\u00a0:\u00a0pourquoi', 3),
      activity('送信したメッセージ: なぜ', 2),
      activity('Prompted\u00a0Note: why', 1),
    ]);
    expect(texts).toEqual(['Note: why', 'なぜ', 'pourquoi', 'Kysyttiin: miksi', 'Siksi']);
    expect([skipped('feedback'), skipped('other Google')]).toEqual([2, 1]);
  });

  test('several links pair with several replies', async () => {
    const details = ['x', 'y'].map((chat) => ({ url: `https://gemini.google.com/app/${chat}` }));
    const { records } = await readJson([
      { ...activity('Prompted Q', 1), details, safeHtmlItem: [{ html: 'X' }, { html: 'Y' }] },
    ]);
    expect(records.map((record) => `${record.conversation} ${record.text}`)).toEqual([
      'x Q',
      'x X',
      'y Q',
      'y Y',
    ]);
  });

  test('a reply keeps its paragraphs, lists, tables and code', async () => {
    const html =
      '<h2>A &amp; <b>B</b></h2>\n<script>x()</script><ol><li><p>one</p><ul><li>in</li></ul></li><li>two</li></ol>' +
      '<table><tr><th>k</th><th>v</th></tr><tr><td>1</td><td>2</td></tr></table><pre><code>if x:\n  y</code></pre>';
    const { texts } = await readJson([activity('Prompted Q', 1, html)]);
    expect(texts[1]).toBe('A & B\n\n1. one\n  - in\n2. two\n\nk | v\n1 | 2\n\n```\nif x:\n  y\n```');
  });

  test('the HTML gives the same messages as the JSON, and both together give them once', async () => {
    const body =
      'Prompted&nbsp;Why &lt;b&gt;?<br>Jan 9, 2025, 1:00:00 PM UTC<br>Attached 1 file.<br>- <a href="my%20notes.txt">notes</a><br>';
    const html = page(
      card('Searched for tea<br>Jan 1, 2026, 1:00:00 AM UTC', { product: 'Search' }),
      card(`${body}Dec 31, 2025, 4:00:01\u202fPM PST<br><p>Because.</p>`, { chat: 'x' }),
    );
    const prompt = 'Prompted Why <b>?\nJan 9, 2025, 1:00:00 PM UTC';
    const exported = json([{ ...activity(prompt, 1, 'Because.', 'x'), attachedFiles: ['my notes.txt'] }]);
    const { records } = await readFile('a', exported);
    expect((await readFile('a', html)).records).toEqual(records);
    const both = await readFolder({ 'a.html': html, 'a.json': exported, 'my notes.txt': 'An upload' });
    expect(both.texts).toEqual(records.map((record) => record.text));
  });

  test.each([
    ['Jan 5, 2026, 12:04:05\u202fAM EST', '2026-01-05T05:04:05.000Z'],
    ['5 Sept 2026, 15:04:05 GMT+5:30', '2026-09-05T09:34:05.000Z'],
    ['05.03.2026, 15:04:05 MEZ', '2026-03-05T14:04:05.000Z'],
    ['5 févr. 2026, 15:04:05 GMT-03:00', '2026-02-05T18:04:05.000Z'],
    ['5 paź 2026, 15:04:05 CEST', '2026-10-05T13:04:05.000Z'],
    ['2026/01/05 15:04:05 JST', '2026-01-05T06:04:05.000Z'],
    ['2026. 1. 5. 오후 3:04:05 KST', '2026-01-05T06:04:05.000Z'],
    ['Jan 5, 2026, 3:04:05 PM IST', null],
    ['Jan 5, 1048576, 3:04:05 PM UTC', null],
  ])('the date %s is %s', (printed, time) => {
    expect(parseLocalTime(printed)).toBe(time);
  });

  test('the rest of a Takeout is left out, and one with no chats says what to export', async () => {
    const search = json([{ header: 'Search', products: ['Search'], title: 'Searched for tea', time: at(1) }]);
    const rest = {
      'Takeout/Meine Aktivitäten/Suche/a.json': search,
      'Takeout/Gemini/gems.html': '<div>Gems</div>',
    };
    const chats = {
      'Takeout/Meine Aktivitäten/Gemini-Apps/a.json': json([activity('Prompted Q', 1)]),
      'Takeout/x.txt': 'x',
    };
    expect((await readFolder({ ...rest, ...chats })).texts).toEqual(['Q']);
    expect(await refusal(readFolder(rest))).toContain('export My Activity');
    expect(await refusal(readFile('a.json', search))).toContain('no Gemini chats');
  });

  test("a Workspace account's .txt is a conversation", async () => {
    const turns = [{ user_turn: { prompt: 'Q' } }, { system_turn: { text: [{ data: 'A' }] } }];
    expect((await readFile('conversation_1.txt', json({ conversation_turns: turns }))).said).toEqual([
      'user: Q',
      'assistant: A',
    ]);
  });
});
