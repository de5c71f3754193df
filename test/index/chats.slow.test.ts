import { rmSync } from 'node:fs';
import { expect } from 'vitest';
import { errors, reply } from '../simulator/index.js';
import { messages, numberOf, test } from '../support/product.js';

function chat(uuid: string, name: string, texts: string[]) {
  const created_at = '2026-03-01T09:00:00Z';
  const chat_messages = texts.map((text, at) => ({
    uuid: `${uuid}-${at}`,
    sender: at % 2 ? 'assistant' : 'human',
    created_at,
    text,
  }));
  return { uuid, name, created_at, chat_messages };
}

const isGroup = (call: { text: string }) => call.text.includes('Summarise the whole');
const recordIn = (call: { text: string }) => /<text>\n(.*)\n<\/text>/s.exec(call.text)?.[1];
const echo = (call: { text: string }) =>
  reply.text(
    isGroup(call)
      ? `Whole of ${recordIn(call)?.split('\n').length}, ${recordIn(call)?.slice(-9)}`
      : `On ${recordIn(call)}`,
  );

test("a folder of chats gets an index, and next month's export pays only for what is new", async ({
  user,
  model,
}) => {
  model.configure({ script: echo });
  const [boiler, visa] = [
    chat('c1', 'Boiler [urgent]', ['leak', 'valve']),
    chat('c2', 'Visa', ['photos', 'two', 'thanks']),
  ];
  user.write('chats/march export.json', JSON.stringify([boiler, visa]));
  const first = await user.stint('run chats --out chats/index --json');

  expect(first.json).toMatchObject({ state: 'complete', total: 5, groups: { total: 2, ok: 2 } });
  expect(user.read('chats/index/index.md').split('\n')).toEqual([
    '- [Boiler \\[urgent\\]](summaries/march%20export.json.md#L1) · 2026-03-01 · march export.json · 2 records, 0–1 — Whole of 2, On valve',
    '- [Visa](summaries/march%20export.json.md#L3) · 2026-03-01 · march export.json · 3 records, 2–4 — Whole of 3, On thanks',
    '',
  ]);
  expect(model.calls).toHaveLength(7);

  user.write(
    'chats/april.json',
    JSON.stringify([
      chat('c3', 'Piano', ['tuning']),
      chat('c1', 'Boiler [urgent]', ['leak', 'valve', 'fixed']),
    ]),
  );
  const second = await user.stint('run chats --out chats/index');
  expect(second.stderr).toContain('2 added, 0 changed, 0 removed');
  expect(model.calls.slice(7).map(recordIn).sort()).toEqual([
    'fixed',
    'tuning',
    'user: On leak\nassistant: On valve\nuser: On fixed',
    'user: On tuning',
  ]);
  const index = user.read('chats/index/index.md');
  expect(index.match(/^- \[\w+/gm)?.sort()).toEqual(['- [Boiler', '- [Piano', '- [Visa']);

  rmSync(user.path('chats/march export.json'));
  expect((await user.stint('run chats --out chats/index')).stderr).toContain(
    '1 conversation is no longer in the input',
  );
  expect(user.read('chats/index/index.md')).toBe(index);
  expect((await user.stint('search photos --json')).json[0]).toMatchObject({
    id: 'c2-0',
    summary: 'On photos',
  });

  expect((await user.stint('run chats --out chats/index --prune')).stderr).toContain('3 removed');
  expect(user.read('chats/index/index.md')).not.toContain('Visa');
  expect(model.calls).toHaveLength(11);

  user.write('chats/index/index.md', user.read('chats/index/index.md').replace('Piano', 'Organ'));
  expect(await user.stint('verify chats/index --json')).toMatchObject({
    code: 3,
    json: { discrepancies: [{ file: 'index.md', problem: 'line changed' }] },
  });
});

test('a group too long for the window is summarised in a tree, and a failed group is retried', async ({
  user,
  model,
}) => {
  const rows = messages(240).map((row, at) => ({
    ...row,
    team: at < 236 ? 'north' : at < 239 ? 'south' : null,
  }));
  user.write('in.jsonl', rows);
  const line = (call: { text: string }) =>
    reply.text(`Line #${numberOf(call)}# ${'of some length '.repeat(12)}`);
  model.configure({
    script: (call) => (isGroup(call) && numberOf(call) === 236 ? errors.http(400) : line(call)),
  });
  const run = await user.stint('run in.jsonl --out out --group-by team --window-tokens 1000 --json');

  expect(run).toMatchObject({ code: 4, json: { ok: 240, groups: { ok: 1, failed: 1 } } });
  const calls = model.calls.filter(isGroup);
  const leaves = calls.filter((call) => call.text.includes('one part of a longer'));
  expect(new Set(leaves.flatMap((call) => call.text.match(/#\d+#/g))).size).toBe(236);
  expect(calls.filter((call) => call.text.includes('parts go on')).length).toBeGreaterThan(1);
  expect(Math.max(...model.calls.map((call) => call.usage?.input_tokens ?? 0))).toBeLessThanOrEqual(1000);

  model.configure({ script: line });
  const before = model.calls.length;
  expect((await user.stint('retry out')).code).toBe(0);
  expect(model.calls.length - before).toBe(1);
  expect(user.read('out/index.md')).toMatch(
    /^- \[north\].*236 records, 0–235 — Line #0#.*\n- \[south\]\(summaries\/in.jsonl.md#L237\).*Line #236#.*\n$/,
  );

  await user.stint('run in.jsonl --out out --no-index');
  expect(user.exists('out/index.md')).toBe(false);
});

test('--context shows a message the ones before it in its own conversation', async ({ user, model }) => {
  const say = (conversation: string, text: string) => ({ conversation, role: 'user', text });
  user.write('in.jsonl', [
    say('a', 'one'),
    say('a', 'Shall I delete it?'),
    say('b', 'Shall I frame it?'),
    say('a', 'three'),
    say('a', 'yes, do that'),
    say('b', 'yes, do that'),
  ]);
  await user.stint('run in.jsonl --out out --context 2');

  const contexts = model.calls
    .filter((call) => recordIn(call) === 'yes, do that')
    .map((call) => /<earlier_messages>\n(.*)\n<\/earlier/s.exec(call.text)?.[1]);
  expect(contexts.sort()).toEqual(['user: Shall I delete it?\n\nuser: three', 'user: Shall I frame it?']);
  expect(user.exists('out/index.md')).toBe(false);
});
