import fc from 'fast-check';
import { expect, test } from 'vitest';
import { digestOutcome, readOutput, searchOutput, shape } from '../../activities/agent/workspace/index.js';

const failed = (output) => ({
  tried: 'shell npm test',
  output,
  failure: { class: 'exit 1', retry: 'no' as const },
});
const among = (line, filler = (n) => `ok ${n} - handles error case ${n}`) =>
  Array.from({ length: 4000 }, (_, n) => (n === 2016 ? line : filler(n + 1))).join('\n');

test('4,000 lines with one failure give that line and a count, and the rest is within reach', () => {
  const output = among('not ok 2017 - rounds half to even');
  expect(shape(failed(output), { more: 'The whole is output 7.' })).toBe(
    [
      'Failed: shell npm test (exit 1; retry only after a change)',
      '2017\tnot ok 2017 - rounds half to even',
      '4000\tok 4000 - handles error case 4000',
      '[2 of 4,000 lines shown] The whole is output 7.',
    ].join('\n'),
  );
  expect(readOutput(output, { from: 2016, to: 2017 }).output).toMatch(/^2016\tok.*\n2017\tnot ok/);
  expect(searchOutput(output, '^not').output).toBe('2017\tnot ok 2017 - rounds half to even');
  expect(searchOutput(output, '^ok').output).toContain('3,899 more matching lines');
  expect(searchOutput(output, '[').failure?.class).toBe('bad-input');
});

test.each([
  'FAILED tests/test_a.py::test_b - assert 1 == 2',
  '--- FAIL: TestRound (0.00s)',
  "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
  'the widget came out purple',
  `${'x'.repeat(9000)} TypeError: y is not a function ${'x'.repeat(9000)}`,
])('the decisive line is found among noisy ones: %#', (line) => {
  const shaped = shape(failed(among(line, (n) => `step ${n}: retrying after error ${n}, 0 failed`)));
  expect(shaped).toContain(line.length > 100 ? 'TypeError: y is not a function' : line);
  expect(shaped.split('\n').length).toBeLessThan(14);
});

test("a failure's details come with it, and short output is left alone", () => {
  const shaped = shape(failed(among('not ok 1 - a\n  ---\n  duration_ms: 1.5\n  expected: 3\n  actual: 4')));
  expect(shaped).toMatch(/expected: 3\n\d+\t {2}actual: 4/);
  expect(shaped).not.toContain('duration');
  expect(shape({ tried: 'x', output: 'fine\n', failure: null }, { more: 'handle' })).toBe('fine');
});

test('whatever the output, the shape is bounded, and names the handle if it leaves anything out', () => {
  const line = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom('Error: x', '😀'.repeat(700), '  at y'),
  );
  fc.assert(
    fc.property(
      fc.array(line, { maxLength: 120, size: 'max' }),
      fc.integer({ min: 400, max: 5000 }),
      fc.nat(2),
      (lines, limit, kind) => {
        const output = lines.join('\n');
        const outcome =
          kind === 0 ? failed(output) : { tried: 'x', output, failure: null, paged: kind === 1 };
        const shaped = shape(outcome, { limit, more: 'HANDLE' });
        expect(shaped.length).toBeLessThanOrEqual(limit);
        expect(shaped.isWellFormed()).toBe(true);
        expect(shaped.includes(output.trimEnd()) || shaped.endsWith('HANDLE')).toBe(true);
      },
    ),
    { seed: 5, numRuns: 150 },
  );
});

test('a digest ignores timings, but not results', () => {
  const run = (ms, actual) =>
    digestOutcome(
      failed(
        `✖ adds (${ms}ms)\n  duration_ms: ${ms}\nStart at 10:00:${(ms % 50) + 10}\n(node:${ms})\nactual: ${actual}`,
      ),
    );
  expect(run(12, 4)).toBe(run(873, 4));
  expect(run(12, 4)).not.toBe(run(12, 5));
});

test("a long pytest run shows each failure's test, statement, file and line", () => {
  const failure = (n: number) => [
    `____________________ test_total_${n} ____________________`,
    ...Array.from(
      { length: 60 },
      (_, at) => `        cart.add(item_${String.fromCharCode(97 + (at % 26))}, quantity=${at})`,
    ),
    `>       assert cart.total() == ${n}`,
    `E       assert 0 == ${n}`,
    '',
    `tests/test_cart.py:${100 * n}: AssertionError`,
  ];
  const output = [...[1, 2, 3, 4, 5].flatMap(failure), '5 failed, 20 passed in 0.31s'].join('\n');
  const shown = shape({ tried: 'shell pytest', output, failure: { class: 'exit 1', retry: 'no' } });
  expect(shown.length).toBeLessThan(output.length / 2);
  for (const line of failure(5).filter((each) => /^\S/.test(each))) expect(shown).toContain(line);
});
