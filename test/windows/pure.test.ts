import fc from 'fast-check';
import { expect, test } from 'vitest';
import { periodsOf } from '../../client/report/periods.js';
import { compare } from '../../client/windows/compare.js';
import { excerpt } from '../../client/windows/condense.js';
import { findPhrase, patternOf } from '../../client/windows/phrase.js';
import { hashText } from '../../core/hash.js';
import { BlockList, fillFrame } from '../../core/windows/frame.js';
import { joinParts, type Part, sharedStart } from '../../db/calls/outlines.js';
import type { Section } from '../../schema/calls/shown-window.js';
import type { Origin } from '../../schema/calls/window.js';

function section(origin: Origin, text: string, breakpoint = false): Section {
  return { origin, role: 'user', tokens: text.length, breakpoint, text };
}

test('a property of an output schema is never taken for a gap', () => {
  const schema = { properties: { $blocks: { type: 'array' } } };
  const frame = JSON.stringify({
    schema,
    text: new BlockList().text([{ origin: 'record', text: 'A record.' }]),
  });
  expect(fillFrame(frame, ['A record.'])).toEqual({ schema, text: 'A record.' });
});

test('windows that are stored as what they add to the one before are read back whole', () => {
  const letters = fc.array(fc.constantFrom('a', 'b', '😀', '😁'), { maxLength: 6 });
  fc.assert(
    fc.property(fc.array(fc.tuple(letters, letters), { maxLength: 8 }), (windows) => {
      const parts: Part[] = [];
      for (const [characters, texts] of windows) {
        const frame = characters.join('');
        const blocks = texts.map((text) => ({ origin: 'reply' as const, text }));
        const shared = sharedStart(joinParts(parts), { frame, blocks, model: '', maxTokens: 1 }) ?? {
          frame: 0,
          blocks: 0,
        };
        parts.push({
          shared,
          frame: frame.slice(shared.frame),
          hashes: Buffer.concat(texts.slice(shared.blocks).map(hashText)),
        });
        const read = joinParts(parts);
        expect(read.frame).toBe(frame);
        expect(read.hashes.equals(Buffer.concat(texts.map(hashText)))).toBe(true);
      }
    }),
    { numRuns: 200 },
  );
});

test('a comparison accounts for every token of both windows', () => {
  const one = fc.tuple(
    fc.constantFrom<Origin>('note', 'result', 'rules'),
    fc.constantFrom('a', 'a\nb', 'c\nb\nd'),
  );
  const layout = fc
    .array(one)
    .map((all) => ({ settings: {}, sections: all.map(([origin, text]) => section(origin, text)) }));
  const total = (tokens: number[]) => tokens.reduce((a, b) => a + b, 0);
  fc.assert(
    fc.property(layout, layout, (before, after) => {
      const { sections } = compare(before, after);
      expect(sections.filter(({ kind }) => kind !== 'dropped').map(({ tokensAfter }) => tokensAfter)).toEqual(
        after.sections.map(({ tokens }) => tokens),
      );
      expect(total(sections.map(({ tokensBefore }) => tokensBefore))).toBe(
        total(before.sections.map(({ tokens }) => tokens)),
      );
    }),
  );
});

test('the cache is kept up to the last breakpoint before a change, and not at all across models', () => {
  const layout = (note: string, settings = {}) => ({
    settings: { model: 'a', max_tokens: 1, ...settings },
    sections: [
      section('system', '12345', true),
      section('brief', '123'),
      section('note', note, true),
      section('record', note),
    ],
  });
  const cache = (...changed: Parameters<typeof layout>) => compare(layout('xx'), layout(...changed)).cache;
  expect(cache('xx', { max_tokens: 2 })).toEqual({ broke: false, cached: 10, reusable: 10, cause: null });
  expect(cache('xy')).toEqual({ broke: true, cached: 10, reusable: 5, cause: 'note' });
  expect(cache('xx', { model: 'b' })).toEqual({ broke: true, cached: 10, reusable: 0, cause: 'model' });
});

test('an excerpt of one long line shows the word that changed', () => {
  const layout = (word: string) => ({
    settings: {},
    sections: [section('record', `${'so '.repeat(5000)}${word} it goes`)],
  });
  const [{ lines }] = compare(layout('before'), layout('beyond')).sections;
  const marked = excerpt(lines, 300).map(
    (line) => typeof line !== 'string' && line.text.slice(...(line.differs ?? [])),
  );
  expect(marked).toEqual(['before', 'beyond']);
});

test("a phrase is found across sections, and inside a tool call's arguments", () => {
  const call = { type: 'tool_use', name: 'write', input: { content: 'Say "no" (twice)\nand go.' } };
  const sections = [
    section('reply', JSON.stringify([call])),
    section('instruction', 'Be brief.'),
    section('rules', '\n\nRules:'),
  ];
  expect(findPhrase(patternOf('say "no" (twice) and'), sections)).toMatchObject({
    copies: 1,
    origins: ['reply'],
    restated: false,
  });
  expect(findPhrase(patternOf('brief. Rules'), sections)).toMatchObject({ origins: ['instruction'] });
  expect(findPhrase(patternOf('Be.brief'), sections)).toBeNull();
  expect(() => patternOf(' \n')).toThrow('no phrase');
});

test("a week's pause takes one column of a batch's charts", () => {
  const minute = Array.from({ length: 60 }, (_, second) => second);
  const { width, periods } = periodsOf([...minute, ...minute.map((second) => second + 604_800)]);
  expect([width, periods.length]).toEqual([2, 61]);
  expect(periods.filter(({ idle }) => idle)).toEqual([{ start: 60, seconds: 604_740, idle: true }]);
});
