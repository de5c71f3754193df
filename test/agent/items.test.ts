import { expect, test } from 'vitest';
import { parseItems } from '../../core/agent/items.js';

const bug = (level: string, n: number) => `${level} Bug ${n}\n- **Id:** B${n}\n- **File:** ${n}.js\n\n`;
const SUMMARY = '## Summary\n\nTwo bugs:\n- BUG-001: one\n- BUG-002: two\n\n';
const titles = (text: string, used: string[]) =>
  parseItems('BUGS.md', `# Review\n\n${text}`, used).map(({ values }) => values.title);

test.for([
  ['beside a summary', SUMMARY + bug('##', 1) + bug('##', 2)],
  ['under one heading', `${SUMMARY}## Bugs\n\n${bug('###', 1)}${bug('###', 2)}`],
  ['under several', `## High\n${bug('###', 1)}## Low\n${bug('###', 2)}`],
  [
    'with their fields in a part',
    [1, 2].map((n) => `## Bug ${n}\n### Facts\nId: B${n}\n### Fix\nx\n`).join(''),
  ],
])('items are found %s, whether or not the job names a field', ([, text]) => {
  expect(titles(text, ['id'])).toEqual(['Bug 1', 'Bug 2']);
  expect(titles(text, [])).toEqual(['Bug 1', 'Bug 2']);
});

test('ids may be in the headings, and items may be list entries or rows', () => {
  const ids = (text: string, path = 'a.md') => parseItems(path, text, ['ID']).map(({ values }) => values.id);
  const headed = `${SUMMARY}## Bugs\n### BUG-001: Sum\nText.\n### BUG-002\nText.\n`;
  expect(ids(headed)).toEqual(['BUG-001', 'BUG-002']);
  expect(titles(headed, [])).toEqual(['BUG-001: Sum', 'BUG-002']);
  expect(ids(`${SUMMARY}## Bugs\n- One\n  - Id: a\n- Two\n  - Id: b\n`)).toEqual(['a', 'b']);
  expect(ids('id,file\na,x\nb,y\n', 'a.csv')).toEqual(['a', 'b']);
});

test.for([
  [`${bug('##', 1)}## Bug 2\n- File: 2.js\n`, ['id'], 'whether "Bug 2" (line 7) is an item'],
  [`${bug('##', 1)}## Bug 2\nProse.\n${bug('##', 3)}`, ['id'], '"Bug 2"'],
  [bug('##', 1), ['ident'], 'the fields that the job uses (ident)'],
  ['## Bugs\nId: a\n\nId: b\n', ['id'], 'more than one id'],
  [`${SUMMARY}## One\nx\n## Two\ny\n`, [], '"Summary"'],
  ['## Open\n### Sum\nx\n### Sort\ny\n', [], 'contain several items'],
  ['## Bugs\n- one\n- two\n', [], 'contain several items'],
] as const)('where it is unclear what the items are, none is guessed: %j', ([text, used, message]) => {
  expect(() => titles(text, [...used])).toThrow(message);
});

test('an item that lacks a field which the job uses is named', () => {
  expect(() => parseItems('a.jsonl', '{"id":1}\n{"name":2}\n', ['id'])).toThrow(
    'item 2 has only number, name',
  );
});
