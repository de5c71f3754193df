import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { branchName } from '../../core/agent/branch-name.js';
import { parseItems } from '../../core/agent/items.js';
import { fitNote, rejectionReason } from '../../core/agent/note.js';
import { grade, recallSchema } from '../../core/agent/restart-test.js';
import { estimateTokens } from '../../core/text/tokens.js';
import { agentFileJsonSchema } from '../../schema/agent/job-file.js';
import type { Entry } from '../../schema/agent/note.js';

function entry(number: number, kind: Entry['kind'], reason: string | null = null, more = {}): Entry {
  return {
    number,
    kind,
    text: `Entry ${number}`,
    reason,
    evidence: null,
    verified: false,
    question: false,
    author: 'agent',
    turn: 1,
    ...more,
  };
}

test('only done entries fold, the oldest first, and the note keeps to its size', () => {
  const live = [
    entry(1, 'dropped', 'too slow'),
    ...Array.from({ length: 500 }, (_, at) => entry(at + 2, 'done')),
    entry(502, 'open'),
  ];
  const { text, shown, fits } = fitNote(live, 200);
  expect(fits).toBe(true);
  expect(estimateTokens(text)).toBeLessThanOrEqual(200);
  expect(text).toContain(`(${live.length - shown.length} earlier entries: output handle "note")`);
  expect(text).toMatch(/n501 .*\nDropped:\nn1 .*why: too slow\nOpen:\nn502 /);

  const crowded = fitNote(
    Array.from({ length: 50 }, (_, at) => entry(at + 1, 'closed', 'settled')),
    200,
  );
  expect([crowded.fits, crowded.shown.length]).toEqual([false, 50]);
});

test("a decision is not undone without a reason, nor a person's by the agent", () => {
  const live = [
    entry(1, 'dropped', 'slow'),
    entry(2, 'closed', 'policy', { author: 'person' }),
    entry(3, 'open'),
  ];
  const replacing = (id: string, more = {}) => ({
    kind: 'done' as const,
    text: 'x',
    replaces: [id],
    ...more,
  });
  expect(rejectionReason(replacing('n1'), live, 'agent')).toContain('needs a reason');
  expect(rejectionReason(replacing('n1', { reason: 'fast now' }), live, 'agent')).toBeNull();
  expect(rejectionReason(replacing('n2', { reason: 'I disagree' }), live, 'agent')).toContain(
    'only a person',
  );
  expect(rejectionReason(replacing('n2'), live, 'person')).toBeNull();
  expect(rejectionReason(replacing('n3'), live, 'agent')).toBeNull();
  expect(rejectionReason(replacing('n9'), live, 'agent')).toContain('no entry n9');
});

test.for([
  [true, 'locking the orders table would take an hour', 'Add the index concurrently'],
  [true, 'checkout would be down for too long', 'Add the index concurrently'],
  [true, 'Die Kasse wäre zu lange gesperrt', 'Index anlegen'],
  [false, 'it did not work', 'Add the index concurrently'],
  [false, 'production lacks that kernel', 'Add the index concurrently'],
  [false, undefined, 'Add the index concurrently'],
  [false, 'locking the orders table would take an hour', 'Continue with the next step'],
] as const)('the restart test passes (%s) for the reason %j and the next step %j', ([passed, why, next]) => {
  const asked = [
    entry(2, 'dropped', 'Production lacks the kernel'),
    entry(3, 'dropped', 'The migration locks the orders table for an hour'),
  ];
  const dropped = [{ id: 'n2', why: 'our kernel is too old' }, ...(why ? [{ id: 'n3', why }] : [])];
  expect(grade(asked, recallSchema.parse({ dropped, next })).passed).toBe(passed);
});

test('a name for a branch is one that git takes', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom(...'ab./-@{ ~^:?*[\\é中😀', '.lock'), maxLength: 12 }),
      (text) => {
        const name = branchName(text);
        if (name !== '') execFileSync('git', ['check-ref-format', `refs/heads/${name}`]);
        expect(branchName(name)).toBe(name);
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});

test('items are read from sections, list entries, JSON and lines', () => {
  expect(() => parseItems('a.md', '# Bugs\n\n**One** is bad.\n')).toThrow('no items');
  expect(() => parseItems('a.md', '## A bug\n'.repeat(3001))).toThrow('over 3,000 headings');
  expect(parseItems('a.md', '# Bugs\n')).toEqual([]);
  const values = (path: string, text: string) => parseItems(path, text).map((item) => item.values);
  const sections =
    '# Bugs\n\nIntro\n\n## First\n- **File:** a.js\n```\n## not one\n```\n### Detail\n\n## Second\nLine: 7\n';
  expect(values('BUGS.md', sections)).toMatchObject([
    { number: 1, title: 'First', file: 'a.js', text: expect.stringContaining('### Detail') },
    { number: 2, title: 'Second', line: '7' },
  ]);
  expect(values('a.md', '# List\n- one\n  more\n2. two\n')).toMatchObject([
    { text: '- one\n  more' },
    { title: 'two' },
  ]);
  expect(values('a.md', '# Bugs\n\nNone found.\n')).toEqual([]);
  expect(values('a.json', '{"bugs": [{"id": "B1"}]}')).toEqual([{ number: 1, id: 'B1' }]);
  expect(values('a.txt', 'x\r\n\r\ny\r\n')).toEqual([
    { number: 1, text: 'x' },
    { number: 2, text: 'y' },
  ]);
  expect(() => values('a.jsonl', '{"id": 1}\n{oops\n')).toThrow('Cannot read the items of a.jsonl');
});

test('the published schema is that of the job file', () => {
  expect(readFileSync(new URL('../../docs/agent.schema.json', import.meta.url), 'utf8')).toBe(
    agentFileJsonSchema(),
  );
});
