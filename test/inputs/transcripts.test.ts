import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { assistant, at, codex, item, user } from './exports.js';
import { folder, json, jsonl, read, readFile, readFolder, refusal, zip, zstd } from './support.js';

const readLines = (lines: unknown[], options = {}) => readFile('log.jsonl', jsonl(...lines), options);
const UUID = '0c0ffee0-0000-4000-8000-000000000001';

describe('Claude Code', () => {
  const talk = [user('u1', null, 'Question'), assistant('a2', 'u1', 'Answer')];

  test('bookkeeping is counted, gives the title, and a half-written last line is survived', async () => {
    const lines = jsonl(
      { type: 'mode' },
      { type: 'summary', summary: 'Another session', leafUuid: 'elsewhere' },
      { type: 'ai-title', sessionId: 's1', aiTitle: 'Guessed' },
      { type: 'custom-title', sessionId: 's1', customTitle: 'Chosen' },
      ...talk,
    );
    const { records, skipped } = await readFile('log.jsonl', `${lines}{"type":"assist`);
    expect(records).toMatchObject([
      { id: 'u1', conversation: 's1', time: at(1), chat: { format: 'claude-code', title: 'Chosen' } },
      { id: 'a2' },
    ]);
    expect([skipped('bookkeeping'), skipped('malformed')]).toEqual([4, 1]);
    expect(await refusal(readLines([{ type: 'summary', summary: 'Only this', leafUuid: 'x' }]))).toContain(
      'no messages',
    );
  });

  test('only what the person typed is theirs, slash commands and queued prompts included', async () => {
    const queued = (prompt: string, commandMode: string) => ({
      type: 'attachment',
      attachment: { type: 'queued_command', prompt, commandMode },
    });
    const contents = [
      '<command-message>review is running</command-message>\n<command-name>/review</command-name>\n<command-args>the parser</command-args>',
      '<local-command-stdout>done</local-command-stdout>',
      '<task-notification>done</task-notification>',
      [{ type: 'text', text: '[Request interrupted by user]' }],
      [{ type: 'tool_result', content: 'output' }],
      '<system-reminder>Be brief</system-reminder>\nTyped',
    ];
    const { texts } = await readLines([
      ...contents.map((content, n) => user(`u${n}`, null, content)),
      user('u7', null, 'Expanded command', { isMeta: true }),
      user('u8', null, 'Summary so far', { isCompactSummary: true }),
      assistant('a9', null, 'API Error', { isApiErrorMessage: true }),
      queued('Also this', 'prompt'),
      queued('A task ended', 'task-notification'),
    ]);
    expect(texts).toEqual(['/review the parser', 'Typed', 'Also this']);
  });

  test('the lines of one reply are merged, and --tools adds its calls', async () => {
    const lines = [
      assistant('a1', null, [{ type: 'thinking', thinking: 'Hm' }], {}, 'm'),
      assistant('a2', 'a1', 'One', {}, 'm'),
      assistant('a3', 'a2', [{ type: 'tool_use', name: 'Read', input: { path: 'x' } }], {}, 'm'),
      user('u4', 'a3', [{ type: 'tool_result', content: [{ type: 'text', text: 'Contents' }] }]),
      assistant('a5', 'u4', 'Two', {}, 'm'),
    ];
    expect((await readLines(lines)).said).toEqual(['assistant: One\n\nTwo']);
    expect((await readLines(lines, { tools: true })).said.slice(1)).toEqual([
      'tool: Read: {"path":"x"}',
      'tool: Contents',
    ]);
  });

  test('a rewound prompt goes with all that followed it, and compaction loses and repeats nothing', async () => {
    const lines = [
      ...talk,
      user('u3', 'a2', 'Rewound'),
      assistant('a4', 'u3', 'Rewound answer'),
      user('u5', 'a2', 'Kept'),
      { type: 'system', subtype: 'compact_boundary', uuid: 'b6', parentUuid: null, logicalParentUuid: 'u5' },
      ...talk,
      user('u7', 'b6', 'After'),
    ];
    const { texts, skipped } = await readLines(lines);
    expect([texts, skipped('duplicate')]).toEqual([['Question', 'Answer', 'Kept', 'After'], 2]);
    expect((await readLines(lines, { branches: true })).texts).toHaveLength(6);
  });

  test('subagents are left out, inline or in their own file, until --subagents', async () => {
    const side = { isSidechain: true };
    const inline = [
      user('u3', null, 'X', side),
      user('u4', null, 'Y', side),
      assistant('a5', 'u3', 'X done', side),
    ];
    const files = {
      's1.jsonl': jsonl(...talk, ...inline),
      's1/subagents/agent-z.jsonl': jsonl(user('u6', null, 'Z', { ...side, agentId: 'z' })),
    };
    const plain = await readFolder(files);
    expect([plain.texts, plain.skipped('--subagents')]).toEqual([['Question', 'Answer'], 4]);
    const { records } = await readFolder(files, { subagents: true });
    expect(records.slice(2).map((record) => `${record.conversation} ${record.text}`)).toEqual([
      's1 X',
      's1 X done',
      's1 Y',
      's1:z Z',
    ]);
  });

  test.each(['s1', 's0'])(
    'history copied by resuming, under session %s, stays where it was said',
    async (sessionId) => {
      const resumed = [
        ...talk.map((line) => ({ ...line, sessionId })),
        user('u3', 'a2', 'Resumed', { sessionId: 's0' }),
      ];
      const { records } = await readFolder({ 's0.jsonl': jsonl(...resumed), 's1.jsonl': jsonl(...talk) });
      expect(records.map((record) => `${record.conversation} ${record.text}`)).toEqual([
        's0 Resumed',
        's1 Question',
        's1 Answer',
      ]);
      expect((await readLines(resumed)).records.map((record) => record.conversation)).toEqual([
        's0',
        's0',
        's0',
      ]);
    },
  );

  test('unrelated sessions that reuse short ids lose nothing', async () => {
    const other = user('u1', null, 'Other', { sessionId: 's2' });
    expect((await readFolder({ 'a.jsonl': jsonl(...talk), 'b.jsonl': jsonl(other) })).texts).toHaveLength(3);
  });

  test('the rest of a .claude folder is left out', async () => {
    const { texts } = await readFolder({
      [`.claude/projects/-work/${UUID}.jsonl`]: jsonl(...talk),
      [`.claude/projects/-work/${UUID}/tool-results/out.txt`]: 'Output',
      '.claude/history.jsonl': jsonl({ display: 'Typed before', pastedContents: {} }),
      '.claude/CLAUDE.md': 'Rules',
      '.claude/todos/a.json': json([{ content: 'Do it' }]),
      'notes.md': 'Mine',
    });
    expect(texts).toEqual(['Question', 'Answer', 'Mine']);
  });

  test('a table that merely has like-named columns stays a table', async () => {
    const { records } = await readLines([{ type: 'user', sessionId: 's', message: 'Hello there' }]);
    expect(records).toMatchObject([{ text: 'Hello there', chat: null }]);
  });
});

describe('Cowork', () => {
  const task = `local-agent-mode-sessions/account/space/local_${UUID}`;
  const description = json({
    cliSessionId: 's1',
    title: 'Tidy up',
    emailAddress: 'SECRET',
    systemPrompt: 'SECRET',
    tools: [{ text: 'SECRET' }],
  });
  const audit = (type: string, uuid: string, content: string, extra = {}) => ({
    type,
    uuid,
    session_id: 'x',
    message: { content },
    _audit_timestamp: at(1),
    ...extra,
  });
  const log = jsonl(
    audit('user', '1', 'Logged'),
    audit('system', '2', 'SECRET'),
    audit('user', '1', 'Logged'),
    audit('user', '3', 'Logged', { isReplay: true }),
    audit('user', '4', 'Synthetic', { isSynthetic: true }),
    audit('assistant', '5', 'Subagent', { parent_tool_use_id: 't' }),
    audit('assistant', '6', 'Reply', { session_id: 'changed' }),
    audit('result', '7', 'Reply'),
  );
  const withoutTranscript = {
    [`${task}.json`]: description,
    [`${task}/audit.jsonl`]: log,
    [`${task}/uploads/a.txt`]: 'x',
    [`${task}/outputs/b.md`]: 'x',
  };
  const whole = {
    ...withoutTranscript,
    [`${task}/.claude/projects/p/s1.jsonl`]: jsonl(user('u1', null, 'Typed')),
  };

  test('transcripts are preferred, under the title of the task and with none of its secrets', async () => {
    for (const result of [await readFolder(whole), await readFile('a.zip', zip(whole))]) {
      expect(result.records).toMatchObject([{ text: 'Typed', chat: { format: 'cowork', title: 'Tidy up' } }]);
      expect(json([result.records, result.report])).not.toContain('SECRET');
    }
  });

  test('with no transcript the audit log is read, each prompt once', async () => {
    const { records, said } = await readFolder(withoutTranscript);
    expect(said).toEqual(['user: Logged', 'assistant: Reply']);
    expect(records[1]).toMatchObject({
      conversation: `local_${UUID}`,
      time: at(1),
      chat: { title: 'Tidy up' },
    });
  });

  test('the description, and an audit log beside transcripts, give nothing even when named', async () => {
    const root = folder(whole);
    expect(await refusal(read([join(root, `${task}.json`)], { textField: 'systemPrompt' }))).toContain(
      'description of a task',
    );
    expect(await refusal(read([join(root, task, 'audit.jsonl')]))).toContain('second copy');
  });

  test('a task that left no transcript is reported, but a Claude Code session is no such task', async () => {
    const files = { ...whole, 'local_2.json': description, 'claude-code-sessions/local_3.json': description };
    expect((await readFolder(files)).warnings).toContain('no transcript for 1 Cowork task;');
  });
});

describe('Codex', () => {
  const header = (id: string, extra = {}) => codex('session_meta', { id, ...extra });
  const event = (type: string, more: object) => codex('event_msg', { type, ...more });
  const talk = [item('user', 'Question'), item('assistant', 'Answer')];

  test('each turn is read once, without injected context or compacted history', async () => {
    const lines = [
      header('c'),
      item('developer', 'Rules'),
      item('user', '# AGENTS.md instructions', '<environment_context>x</environment_context>'),
      item('user', '<user_instructions>x</user_instructions>'),
      item('user', '# Context from my IDE setup:\nOpen: a.ts\n## My request for Codex:\nQuestion\n'),
      event('user_message', { message: 'Question' }),
      codex('response_item', { type: 'function_call', name: 'shell', arguments: 'ls' }),
      codex('response_item', { type: 'function_call_output', output: 'a.ts' }),
      item('assistant', 'Answer'),
      codex('compacted', { message: 'Summary', replacement_history: talk.map((line) => line.payload) }),
    ];
    const { records, said } = await readFile('rollout.jsonl.zst', zstd(jsonl(...lines)));
    expect(said).toEqual(['user: Question', 'assistant: Answer']);
    expect(records[0]).toMatchObject({ conversation: 'c', chat: { format: 'codex', title: 'Question' } });
    expect((await readLines(lines, { tools: true })).said.slice(1, 3)).toEqual([
      'tool: shell: ls',
      'tool: a.ts',
    ]);
  });

  test('events serve a file that has no response items', async () => {
    const completed = event('item_completed', {
      item: { type: 'AgentMessage', content: [{ type: 'Text', text: 'A' }] },
    });
    expect((await readLines([event('user_message', { message: 'Q' }), completed])).said).toEqual([
      'user: Q',
      'assistant: A',
    ]);
  });

  test('the earliest files, which have no envelope, are read', async () => {
    const { records } = await readLines([
      { id: 'old', timestamp: at(5) },
      { record_type: 'state' },
      item('user', 'Q').payload,
    ]);
    expect(records).toMatchObject([{ conversation: 'old', text: 'Q', time: at(5) }]);
  });

  test('turns that were rolled back are another branch', async () => {
    const lines = [
      ...talk,
      item('user', 'Oops'),
      item('assistant', 'Hm'),
      event('thread_rolled_back', { num_turns: 1 }),
    ];
    expect((await readLines(lines)).texts).toEqual(['Question', 'Answer']);
  });

  test('forks, subagents and archived copies repeat nothing, but another session may say the same', async () => {
    const fork = (id: string, extra = {}) =>
      jsonl(header(id, { forked_from_id: 'p', ...extra }), header('p'), ...talk, item('user', id));
    const files = {
      '.codex/archived_sessions/p.jsonl': jsonl(header('p'), ...talk),
      '.codex/history.jsonl': jsonl({ session_id: 'p', ts: 1, text: 'Question' }),
      '.codex/sessions/agent.jsonl': fork('agent', { source: { subagent: {} } }),
      '.codex/sessions/fork.jsonl': fork('fork'),
      '.codex/sessions/p.jsonl': jsonl(header('p'), ...talk),
      '.codex/sessions/q.jsonl': jsonl(header('q'), talk[0]),
    };
    const lines = async (options = {}) =>
      (await readFolder(files, options)).records.map((record) => `${record.conversation} ${record.text}`);
    expect(await lines()).toEqual(['p Question', 'p Answer', 'fork fork', 'q Question']);
    expect(await lines({ subagents: true })).toEqual([
      'p Question',
      'p Answer',
      'agent agent',
      'fork fork',
      'q Question',
    ]);
  });
});
