import { describe, expect, test } from 'vitest';
import { at, claude, claudeMessage } from './exports.js';
import { json, readFile, readFolder, readJson, refusal } from './support.js';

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
    expect((await readJson([chat])).texts).toEqual(['Asked', 'Flat', 'Here:\nsteps']);
    const calls = (await readJson([chat], { tools: true })).said.filter((line) => line.startsWith('tool'));
    expect(calls).toEqual(['tool: repl: {"code":"1"}']);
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
