import { describe, expect, test } from 'vitest';
import { at, type GptNode, gpt, gptTalk } from './exports.js';
import { json, readFile, readFolder, readJson, refusal, zip } from './support.js';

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
