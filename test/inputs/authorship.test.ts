/** A person's words are kept, the software's are not theirs, and an answer is found wherever it travels. */
import { describe, expect, test } from 'vitest';
import {
  activity,
  assistant,
  card,
  claude,
  claudeMessage,
  codex,
  type GptNode,
  gpt,
  gptTalk,
  item,
  page,
  user,
} from './exports.js';
import { json, jsonl, readFile, readFolder, readJson } from './support.js';

const readLines = (...lines: unknown[]) => readFile('log.jsonl', jsonl(...lines));

describe('Codex', () => {
  test.each([
    ['<recommended_plugins>\n- Diary\n</recommended_plugins>', undefined],
    ['<hook_prompt hook_run_id="1">Lint it.</hook_prompt>', undefined],
    ['<external_ticket>Closed</external_ticket>', undefined],
    ['Warning: apply_patch was requested via shell.', undefined],
    ['<environment_context>/tmp</environment_context>\nGo on.', 'Go on.'],
    ['\n# Files pasted by the user:\n\n## a.txt: /a.txt\n\n## My request:\nRead it.\n', 'Read it.'],
    ['<in-app-browser-context>url</in-app-browser-context>\n## My request:\nMove it.', 'Move it.'],
    [
      '# Diff comments:\n\n## User Comment 1\nFile: a.js\nComment:\nToo slow.\n\n## My request for Codex:\n',
      'Too slow.',
    ],
    [
      '<send_user_message_question_reply>[{"question":"Which?","answer":"Blue"}]</send_user_message_question_reply>',
      'Blue',
    ],
    ['<realtime_delegation><input>Tea &amp; cake</input></realtime_delegation>', 'Tea & cake'],
    [
      '<codex_internal_context source="user_goal">\nUser set the goal: "Ship it"\n</codex_internal_context>',
      'Ship it',
    ],
    ['<div>Why is this red?</div>', '<div>Why is this red?</div>'],
    ['# Plan\n\n## My request:\nKeep both.', '# Plan\n\n## My request:\nKeep both.'],
  ])('of %j, the person typed %j', async (block, typed) => {
    const { said } = await readLines(item('user', block), item('assistant', 'Done'));
    expect(said).toEqual([...(typed ? [`user: ${typed}`] : []), 'assistant: Done']);
  });

  test('a block of a new kind is reported, unless an event shows that it was typed', async () => {
    const typed = '<my_config>port 80</my_config>';
    const marked = item('user', 'Team rules', 'Hello');
    Object.assign(marked.payload, {
      internal_chat_message_metadata_passthrough: { content_item_kinds: ['team.rules', 'user.text'] },
    });
    const { texts, skipped, warnings } = await readLines(
      item('user', '<weather_report>Rain</weather_report>'),
      item('user', typed),
      codex('event_msg', { type: 'user_message', message: typed }),
      marked,
      codex('response_item', { type: 'postcard', text: 'Greetings' }),
    );
    expect(texts).toEqual([typed, 'Hello']);
    expect([skipped('"weather_report"'), skipped('"postcard"')]).toEqual([1, 1]);
    expect(warnings).toContain('unknown kind "postcard"');
  });

  test("replies lose their markup, and other agents' messages are left out", async () => {
    const { texts } = await readLines(
      item(
        'assistant',
        'Fixed.【F:a.js†L1-L2】\n::git-stage{cwd="/a"}\n<oai-mem-citation>MEMORY.md:1</oai-mem-citation>',
      ),
      item('assistant', '::code-comment{title="Slow" body="It loops twice." file="a.js"}'),
      item('assistant', 'Message Type: MESSAGE\nTask name: /root\nSender: /root/a\nPayload:\nHi'),
    );
    expect(texts).toEqual(['Fixed.', 'Slow: It loops twice.']);
  });

  test('the title is the latest name in the session index', async () => {
    const { records } = await readFolder({
      '.codex/session_index.jsonl': jsonl({ id: 's', thread_name: 'Old' }, { id: 's', thread_name: 'New' }),
      '.codex/sessions/rollout.jsonl': jsonl(codex('session_meta', { id: 's' }), item('user', 'Hello')),
    });
    expect(records).toMatchObject([{ text: 'Hello', fields: { title: 'New' } }]);
  });
});

describe('Claude Code', () => {
  test("a turn is the person's only if its origin and its text allow it", async () => {
    const queued = { type: 'queued_command', prompt: 'Stop now', origin: { kind: 'peer' } };
    const { texts, skipped } = await readLines(
      user('u1', null, '<pasted_content id="1">\nA log\n</pasted_content id="1">', {
        origin: { kind: 'human' },
      }),
      user('u2', null, 'The agent has stopped.', { origin: { kind: 'task-notification' } }),
      user('u3', null, '<cross-session-message from="b">Hi</cross-session-message>'),
      user('u4', null, 'Wake up', { origin: { kind: 'alarm' } }),
      { type: 'attachment', attachment: queued },
      { type: 'postcard', content: 'Greetings' },
    );
    expect(texts).toEqual(['A log']);
    expect([skipped('injected'), skipped('"alarm"'), skipped('"postcard"')]).toEqual([3, 1, 1]);
  });

  test("what was typed into a tool's prompt is the person's, and a plan is an answer", async () => {
    const result = (content: string) => [{ type: 'tool_result', is_error: true, content }];
    const refused = "The user doesn't want to proceed with this tool use.";
    const questions = [{ options: [{ label: 'Red' }] }];
    const { said } = await readLines(
      assistant('a1', null, [{ type: 'tool_use', name: 'ExitPlanMode', input: { plan: '# Plan' } }]),
      user('u2', 'a1', result(`${refused} To tell you how to proceed, the user said:\nKeep the name`)),
      user('u3', 'u2', result(`${refused} STOP and wait.`)),
      user('u4', 'u3', result('notes.txt: the user said: hello')),
      user('u5', 'u4', result('Answered'), {
        toolUseResult: { questions, answers: { 'Colour?': 'Red', 'Size?': 'About a metre' } },
      }),
    );
    expect(said).toEqual(['assistant: # Plan', 'user: Keep the name', 'user: About a metre']);
  });
});

describe('ChatGPT', () => {
  const answers = async (...nodes: [role: string, text: string, extra?: object][]) => {
    const chain = nodes.map(
      ([role, text, extra], n): GptNode => [`n${n}`, n ? `n${n - 1}` : null, role, text, extra],
    );
    return (await readJson([gpt('c', chain)])).said;
  };
  const state = { report_message: { content: { parts: ['# Report'] } } };

  test.each<[string, string, object]>([
    ['a widget', '{}', { chatgpt_sdk: { widget_state: json(state) } }],
    ["a tool's response", '{}', { chatgpt_sdk: { tool_response_metadata: { venus_widget_state: state } } }],
    ["a tool's text", `The latest state of the widget is: ${json(state)}`, {}],
    ['the result of a task', '# Report', { is_async_task_result_message: true }],
    [
      "a connector's message",
      '# Report',
      { invoked_resource: { resource_uri: '/connector_openai_deep_research/start' } },
    ],
  ])('a research report in %s is read once', async (_, text, metadata) => {
    expect(await answers(['tool', text, { metadata }], ['tool', text, { metadata }])).toEqual([
      'assistant: # Report',
    ]);
  });

  test('a canvas and its edits are answers', async () => {
    const said = await answers(
      ['assistant', json({ name: 'Note', content: 'Dear Bo' }), { recipient: 'canmore.create_textdoc' }],
      [
        'assistant',
        json({ updates: [{ pattern: '.*', replacement: 'Hi Bo' }] }),
        { recipient: 'canmore.update_textdoc' },
      ],
    );
    expect(said).toEqual(['assistant: Dear Bo', 'assistant: Hi Bo']);
  });

  test('links, formulas and drafts keep their words, and an unknown mark is reported', async () => {
    const mark = (...parts: string[]) => `\ue200${parts.join('\ue202')}\ue201`;
    const reply =
      `See ${mark('url', 'the shop', 'https://example.com')}: ${mark('genui', json({ math_block_widget: { content: 'a=b' } }))}.` +
      `${mark('cite', 'turn0search1')}${mark('poll', 'Tea or coffee')}\n:::writing{variant="email"}\nHello,\nBo\n:::\nSend it.`;
    const { texts, skipped } = await readJson([gptTalk('c', 'Ask', reply)]);
    expect(texts[1]).toBe('See the shop: a=b.\nHello,\nBo\nSend it.');
    expect([skipped('unknown'), skipped('"poll"')]).toEqual([1, 1]);
  });
});

test('Claude.ai: pastes and artifacts are read, and placeholders are not', async () => {
  const placeholder = '```\nViewing artifacts created via the Analysis Tool is not supported.\n```\n';
  const { texts, skipped } = await readJson([
    claude([
      claudeMessage('1', 'human', 'Is it fair?', {
        attachments: [{ file_name: 'paste-2.txt', extracted_content: 'The lease' }],
      }),
      claudeMessage('2', 'assistant', '', {
        content: [
          { type: 'text', text: `${placeholder}A letter:` },
          { type: 'tool_use', name: 'artifacts', input: { command: 'create', content: 'Dear Bo' } },
          {
            type: 'tool_use',
            name: 'create_file',
            input: { path: '/mnt/user-data/outputs/a.md', file_text: 'Notes' },
          },
          { type: 'postcard', text: 'Greetings' },
        ],
      }),
    ]),
  ]);
  expect(texts).toEqual(['The lease\n\nIs it fair?', 'A letter:\n\nDear Bo\n\nNotes']);
  expect(skipped('"postcard"')).toBe(1);
});

test('Gemini: a canvas is an answer in JSON and in HTML, and a branched prompt loses its prefix', async () => {
  const title = 'Created Gemini Canvas titled Plan';
  const { said, skipped } = await readJson([
    activity('Recorded a voice memo', 3),
    { ...activity(title, 2), subtitles: [{ name: 'Sow in May' }] },
    activity('Branched And beans?', 1, '[cite_start]In May [cite: 2].', 'a'),
  ]);
  expect(said).toEqual(['user: And beans?', 'assistant: In May.', 'assistant: Sow in May']);
  expect(skipped('"Recorded"')).toBe(1);
  const html = page(card(`${title}<br>Sow in May<br>Jan 1, 2026, 1:00:00 AM UTC<br>`));
  expect((await readFile('a.html', html)).said).toEqual(['assistant: Sow in May']);
});
