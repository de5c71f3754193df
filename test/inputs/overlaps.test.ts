import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { activity, gpt, gptTalk } from './exports.js';
import { folder, json, read, readFolder, readJson, zip } from './support.js';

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
