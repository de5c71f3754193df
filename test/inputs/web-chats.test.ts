import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseLocalTime } from '../../inputs/chats/local-time.js';
import { activity, at, card, claude, claudeMessage, type GptNode, gpt, gptTalk, page } from './exports.js';
import { folder, json, read, readFile, readFolder, refusal, zip } from './support.js';

const readJson = (value: unknown, options = {}) => readFile('export.json', json(value), options);

describe('ChatGPT', () => {
  const tree: GptNode[] = [
    ['q', null, 'user', 'Question'],
    ['a1', 'q', 'assistant', 'First try'],
    ['a2', 'q', 'assistant', 'Second try'],
  ];

  test('a message carries its conversation, id, role, time and title, from an array or a bare object', async () => {
    const { records } = await readJson([gptTalk('c', 'Hi')]);
    const chat = { format: 'chatgpt', title: 'About c' };
    expect(records).toEqual([
      {
        index: 0,
        id: 'c-0',
        source: 'export.json',
        conversation: 'c',
        role: 'user',
        time: at(0),
        text: 'Hi',
        fields: { title: 'About c' },
        chat,
      },
    ]);
    expect((await readJson(gptTalk('c', 'Hi'))).records).toEqual(records);
  });

  test('the active branch ends at current_node, or else at the newest leaf', async () => {
    const chosen = await readJson([gpt('c', tree, { current_node: 'a1' })]);
    expect([chosen.texts, chosen.skipped('--branches')]).toEqual([['Question', 'First try'], 1]);
    expect((await readJson([gpt('c', tree, { current_node: 'gone' })])).texts).toEqual([
      'Question',
      'Second try',
    ]);
    const all = await readJson([gpt('c', tree)], { branches: true });
    expect(all.records.map(({ text, fields }) => [text, fields.otherBranch])).toEqual([
      ['Question', undefined],
      ['First try', true],
      ['Second try', undefined],
    ]);
  });

  test('a cycle of parents ends', async () => {
    const cycle = gpt(
      'c',
      [
        ['a', 'b', 'user', 'A'],
        ['b', 'a', 'assistant', 'B'],
      ],
      { current_node: 'b' },
    );
    expect((await readJson([cycle])).texts).toEqual(['A', 'B']);
  });

  test('only visible text is read, and --tools adds calls and results', async () => {
    const kind = (content_type: string, more = {}) => ({ content: { content_type, ...more } });
    const chat = gpt('c', [
      ['1', null, 'system', 'Be kind'],
      ['2', '1', 'user', '', kind('user_editable_context', { parts: ['My instructions'] })],
      ['3', '2', 'user', 'Hidden', { metadata: { is_visually_hidden_from_conversation: true } }],
      ['4', '3', 'user', 'Question'],
      ['5', '4', 'assistant', '', kind('thoughts')],
      ['6', '5', 'assistant', '', { recipient: 'python', ...kind('code', { text: '1+1' }) }],
      ['7', '6', 'tool', '', kind('execution_output', { text: '2' })],
      ['8', '7', 'assistant', 'Likes sums', { recipient: 'bio' }],
      ['9', '8', 'assistant', ' '],
      ['10', '9', 'assistant', '', kind('hologram')],
      ['11', '10', 'assistant', 'Answer'],
    ]);
    const { said, skipped } = await readJson([chat]);
    expect(said).toEqual(['user: Question', 'assistant: Answer']);
    expect([skipped(''), skipped('"hologram"')]).toEqual([9, 1]);
    expect((await readJson([chat], { tools: true })).said.slice(1, 4)).toEqual([
      'tool: python: 1+1',
      'tool: 2',
      'tool: bio: Likes sums',
    ]);
  });

  test('spoken words are kept among other parts, and citations go but entity names stay', async () => {
    const parts = [
      { content_type: 'image_asset_pointer' },
      { content_type: 'audio_transcription', text: 'Spoken' },
      'Typed',
    ];
    const reply =
      'See \ue200entity\ue202["city","Oslo"]\ue201.【3†source】\ue200cite\ue202turn0search1\ue201 【kept】';
    const chat = gpt('c', [
      ['1', null, 'user', '', { content: { content_type: 'multimodal_text', parts } }],
      ['2', '1', 'assistant', reply],
    ]);
    expect((await readJson([chat])).texts).toEqual(['Spoken\n\nTyped', 'See Oslo. 【kept】']);
  });

  test('a malformed entry is skipped and counted, but a cut file is an error', async () => {
    const content = `[{"title":"No mapping"}, null, {"mapping": oops}, ${json(gptTalk('c', 'Hi'))}]`;
    const { texts, skipped } = await readFile('a.json', content);
    expect([texts, skipped('malformed')]).toEqual([['Hi'], 3]);
    expect(await refusal(readFile('a.json', content.slice(0, -1)))).toContain('cut short');
  });

  test('a Privacy Portal download gives its shards once, and none of its side files', async () => {
    const prose = json([{ text: 'Not a chat message' }]);
    const inner = zip({
      'conversations-000.json': json([gptTalk('a', 'One')]),
      'conversations-001.json': json([gptTalk('b', 'Two')]),
      'chat.html': '<html><script>var jsonData = []</script>',
      'export_manifest.json': '{"files":[{"text":"x"}]}',
      'message_feedback.json': prose,
      'something_new.json': prose,
      'file-Ab12Cd34-notes.txt': 'An upload',
    });
    const download = zip({
      'User Online Activity/chats.zip': inner,
      'Financial/charges.csv': 'id,description\n1,A charge\n',
    });
    const { texts, report } = await readFile('portal.zip', download);
    expect(texts).toEqual(['One', 'Two']);
    expect(report.ignored).toHaveLength(6);
  });

  test("a person's own table beside an export is read", async () => {
    const files = {
      'conversations.json': json([gptTalk('a', 'One')]),
      'user.json': '{}',
      'mine.csv': 'id,text\n1,Mine\n',
    };
    expect((await readFolder(files)).texts).toEqual(['One', 'Mine']);
  });

  test("DeepSeek's look-alike is not read as an empty ChatGPT export", async () => {
    const fragments = [
      { type: 'THINK', content: 'Hm' },
      { type: 'RESPONSE', content: 'Hello' },
    ];
    const mapping = {
      1: { message: { fragments: [{ type: 'REQUEST', content: 'Hi' }] } },
      2: { parent: '1', message: { fragments } },
    };
    const { said, report } = await readJson([{ id: 'd', mapping }]);
    expect([said, report.files[0]?.format]).toEqual([['user: Hi', 'assistant: Hello'], 'deepseek']);
  });
});

describe('Claude.ai', () => {
  const child = (uuid: string, parent: string, second: number) =>
    claudeMessage(uuid, uuid.startsWith('q') ? 'human' : 'assistant', uuid, {
      parent_message_uuid: parent,
      created_at: at(second),
    });
  const branched = [
    child('q', '00000000-0000-4000-8000-000000000000', 0),
    child('new', 'q', 2),
    child('old', 'q', 1),
  ];

  test('the active branch ends at the stated leaf, or else the newest; with no parents, order is kept', async () => {
    expect((await readJson([claude(branched)])).texts).toEqual(['q', 'new']);
    expect((await readJson(claude(branched, { current_leaf_message_uuid: 'old' }))).texts).toEqual([
      'q',
      'old',
    ]);
    const old = [claudeMessage('2', 'human', 'A'), claudeMessage('1', 'assistant', 'B')];
    expect((await readJson([claude(old, { current_leaf_message_uuid: '2' })])).said).toEqual([
      'user: A',
      'assistant: B',
    ]);
  });

  test('text blocks win over the flat text, and nothing unseen gets in', async () => {
    const chat = claude([
      claudeMessage('1', 'human', 'flat', {
        content: [
          { type: 'injected_prompt_block', text: 'Memory' },
          { type: 'text', text: 'Asked' },
        ],
      }),
      claudeMessage(
        '2',
        'assistant',
        'Hm.\n```\nThis block is not supported on your current device yet.\n```\nFlat',
        {
          content: [
            { type: 'thinking', thinking: 'Hm.' },
            { type: 'tool_use', name: 'repl', input: { code: '1' } },
          ],
        },
      ),
      claudeMessage(
        '3',
        'assistant',
        '<antThinking>Hm</antThinking>Here:\n<antArtifact title="Plan">steps</antArtifact>',
      ),
    ]);
    expect((await readJson([chat])).texts).toEqual(['Asked', 'Flat', 'Here:\n[Artifact: Plan]']);
    const calls = (await readJson([chat], { tools: true })).said.filter((line) => line.startsWith('tool'));
    expect(calls).toEqual(['tool: repl: {"code":"1"}', 'tool: artifact: steps']);
  });

  test('blank conversations and prompts of only an attachment are counted', async () => {
    const attachments = [{ file_name: 'a.txt', extracted_content: 'Contents' }];
    const messages = [
      claudeMessage('1', 'human', '', { attachments }),
      claudeMessage('2', 'human', 'And this', { attachments }),
    ];
    const { records, skipped, report } = await readJson([claude([], { uuid: 'blank' }), claude(messages)]);
    expect(records.map((record) => record.fields)).toEqual([{ title: 'Bread', attachments: ['a.txt'] }]);
    expect([skipped('only attachments'), skipped('no messages'), report.files[0]?.conversations]).toEqual([
      1, 1, 2,
    ]);
  });

  test('it is told from ChatGPT by content, whatever lies beside it', async () => {
    const users = json([
      { uuid: 'u', full_name: 'A Name', email_address: 'a@example.com', verified_phone_number: null },
    ]);
    const { report } = await readFolder({
      'conversations.json': json([claude(branched)]),
      'user.json': '{}',
      'users.json': users,
    });
    expect(report.files.map((file) => file.format)).toEqual(['claude-ai']);
    expect(await refusal(readFile('users.json', users))).toContain('account details');
  });

  test('the manifest alone says which zip to download', async () => {
    const manifest = { data_files: [{ filename: 'conversations-000.zip', description: 'Your chats' }] };
    expect(await refusal(readJson(manifest))).toContain('conversations-000.zip');
    expect(await refusal(readFolder({ 'm.json': json(manifest) }))).toContain('conversations-000.zip');
  });
});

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

describe('overlapping exports', () => {
  const january = zip({ 'conversations.json': json([gptTalk('a', 'A1', 'A2'), gptTalk('gone', 'G')]) });
  const february = zip({ 'conversations.json': json([gptTalk('a', 'A1', 'A2', 'A3'), gptTalk('new', 'N')]) });

  test('a conversation appears once, in its newest version, whichever export comes first', async () => {
    const root = folder({ 'jan.zip': january, 'feb.zip': february });
    for (const order of [
      ['jan.zip', 'feb.zip'],
      ['feb.zip', 'jan.zip'],
    ]) {
      const { ids, skipped } = await read(order.map((name) => join(root, name)));
      expect(ids.toSorted()).toEqual(['a-0', 'a-1', 'a-2', 'gone-0', 'new-0']);
      expect(skipped('duplicate conversations')).toBe(1);
    }
  });

  test('an edit made since the older export does not bring the old branch back', async () => {
    const edited = gpt(
      'a',
      [
        ['a-0', null, 'user', 'A1'],
        ['other', 'a-0', 'assistant', 'Edited'],
      ],
      { update_time: 2e9 },
    );
    expect((await readFolder({ 'jan.zip': january, 'x.json': json([edited]) })).texts).toEqual([
      'G',
      'A1',
      'Edited',
    ]);
  });

  test('Gemini activity that the newer export has forgotten is kept', async () => {
    const [one, two, three] = [1, 2, 3].map((n) => activity(`Prompted ${n}`, n, undefined, 'x'));
    expect((await readFolder({ 'a.json': json([two, one]), 'b.json': json([three, two]) })).texts).toEqual([
      '1',
      '2',
      '3',
    ]);
  });

  test('a conversation with no id keeps the same one as it grows', async () => {
    const idOf = async (...texts: string[]) =>
      (await readJson([{ ...gptTalk('a', ...texts), conversation_id: undefined }])).records[0]?.conversation;
    expect(await idOf('Q')).toBe(await idOf('Q', 'A'));
    expect(await idOf('Q')).not.toBe(await idOf('Other'));
  });
});
