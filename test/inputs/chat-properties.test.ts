import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  activity,
  assistant,
  at,
  claude,
  claudeMessage,
  codex,
  type GptNode,
  gpt,
  gptTalk,
  item,
  user,
} from './exports.js';
import { check, words } from './property.js';
import { escapeXml, json, jsonl, readFile, readFolder } from './support.js';

describe('in any tree of messages, the active branch is the way to the leaf, and --branches gives every one', () => {
  const picks = fc.array(fc.nat(), { minLength: 1, maxLength: 12 });
  const treeOf = (numbers: number[]) =>
    numbers.map((number, n) => ({ id: `m${n}`, n, parent: n ? `m${number % n}` : null }));
  const holds = async (content: string, nodes: ReturnType<typeof treeOf>, leaf: string) => {
    const way = (id: string | null): string[] =>
      id ? [...way(nodes.find((node) => node.id === id)?.parent ?? null), id] : [];
    const active = await readFile('a.json', content);
    expect(active.texts).toEqual(way(leaf));
    expect(active.skipped('--branches')).toBe(nodes.length - active.texts.length);
    const { texts } = await readFile('a.json', content, { branches: true });
    expect(texts.toSorted()).toEqual(nodes.map(({ id }) => id).sort());
    for (const { id, parent } of nodes) expect(texts.indexOf(parent ?? '')).toBeLessThan(texts.indexOf(id));
  };

  test('ChatGPT', () =>
    check([picks, fc.nat()], async (numbers, pick) => {
      const nodes = treeOf(numbers);
      const leaf = `m${pick % nodes.length}`;
      const listed = nodes.map(({ id, parent }): GptNode => [id, parent, 'user', id]).reverse();
      await holds(json([gpt('c', listed, { current_node: leaf })]), nodes, leaf);
    }));

  test('Claude.ai', () =>
    check([picks], async (numbers) => {
      const nodes = treeOf(numbers);
      const listed = nodes.map(({ id, parent, n }) =>
        claudeMessage(id, 'human', id, { parent_message_uuid: parent, created_at: at(n) }),
      );
      await holds(json([claude(listed.reverse())]), nodes, `m${nodes.length - 1}`);
    }));

  test('Claude Code, where the later of two sibling prompts wins', () =>
    check([picks], async (numbers) => {
      const nodes = treeOf(numbers);
      const descend = (id: string): string => {
        const child = nodes.findLast((node) => node.parent === id);
        return child ? descend(child.id) : id;
      };
      await holds(jsonl(...nodes.map(({ id, parent }) => user(id, parent, id))), nodes, descend('m0'));
    }));
});

const EXPORTS: Record<string, (texts: string[]) => unknown[]> = {
  chatgpt: (texts) => [gptTalk('c', ...texts)],
  'claude-ai': (texts) => [
    claude(
      texts.map((text, n) =>
        claudeMessage(`m${n}`, n % 2 ? 'assistant' : 'human', text, { created_at: at(n) }),
      ),
    ),
  ],
  gemini: (texts) =>
    texts
      .flatMap((text, n) =>
        n % 2 ? [] : [activity(`Prompted ${text}`, n, texts[n + 1] && escapeXml(texts[n + 1] ?? ''), 'c')],
      )
      .reverse(),
  'claude-code': (texts) =>
    texts.map((text, n) => (n % 2 ? assistant : user)(`m${n}`, n ? `m${n - 1}` : null, text)),
  cowork: (texts) =>
    texts.map((text, n) => ({
      type: n % 2 ? 'assistant' : 'user',
      uuid: `m${n}`,
      session_id: 's',
      message: { content: text },
      _audit_timestamp: at(n),
    })),
  codex: (texts) => [
    codex('session_meta', { id: 'c' }),
    ...texts.map((text, n) => item(n % 2 ? 'assistant' : 'user', text)),
  ],
};

describe.each(Object.entries(EXPORTS))('%s', (format, build) => {
  const save = (entries: unknown[]) =>
    ['claude-code', 'cowork', 'codex'].includes(format) ? jsonl(...entries) : json(entries);

  test('an earlier export adds nothing to a later one, and has the same ids', () =>
    check(
      [fc.array(words, { minLength: 1, maxLength: 8 }), fc.nat(), fc.boolean()],
      async (texts, cut, oldFirst) => {
        const [earlier, later] = [save(build(texts.slice(0, 1 + (cut % texts.length)))), save(build(texts))];
        const both = await readFolder({
          'a.json': oldFirst ? earlier : later,
          'b.json': oldFirst ? later : earlier,
        });
        expect(both.said).toEqual(texts.map((text, n) => `${n % 2 ? 'assistant' : 'user'}: ${text}`));
        expect(both.records[0]?.chat?.format).toBe(format);
        const { ids } = await readFile('a.json', earlier);
        expect(both.ids.slice(0, ids.length)).toEqual(ids);
      },
      40,
    ));

  test('no value in any field breaks the reader', () =>
    check([fc.nat(), fc.jsonValue({ maxDepth: 2 })], async (pick, junk) => {
      const entries = JSON.parse(json(build(['a', 'b', 'c'])));
      const slots = (value: object): [object, string][] =>
        Object.entries(value).flatMap(([key, child]) => [
          [value, key] as [object, string],
          ...(child && typeof child === 'object' ? slots(child) : []),
        ]);
      const [holder = {}, key = ''] = slots(entries)[pick % slots(entries).length] ?? [];
      Object.assign(holder, { [key]: junk });
      const { records } = await readFile('a.json', save([...build(['sound']), ...entries]), {
        tools: true,
        branches: true,
      });
      for (const { id, conversation, time, text } of records) {
        expect([typeof id, typeof conversation, text.trim() !== '']).toEqual(['string', 'string', true]);
        if (time !== null) expect(new Date(time).toISOString()).toBe(time);
      }
    }));
});
