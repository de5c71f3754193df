import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { FileCheck } from '../../activities/checkpoint/file-check.js';
import { fileNames } from '../../activities/disk/names.js';
import { advance, joinLines } from '../../activities/disk/pages.js';

const SEEDED = { seed: 18000, numRuns: 300 };
const folder = mkdtempSync(join(tmpdir(), 'stint-file-check-'));
afterAll(() => rmSync(folder, { recursive: true }));

const lines = Array.from({ length: 12 }, (_, index) => ({
  index,
  bytes: Buffer.from(`[${index}] ${'é'.repeat(index)} line\n`),
}));
const NOTHING = Buffer.alloc(0);
const CLAIMED = 8;
const [claimed, unclaimed] = [joinLines(lines.slice(0, CLAIMED)), joinLines(lines.slice(CLAIMED))];

async function check(onDisk, pageSize) {
  const path = join(folder, 'file');
  writeFileSync(path, onDisk);
  const cursor = advance(
    { path: 'file', records: 0, bytes: 0, hash: NOTHING, tail: NOTHING },
    lines.slice(0, CLAIMED),
  );
  const fileCheck = new FileCheck(cursor, path, onDisk.length, 'full');
  for (let from = 0; from < lines.length; from += pageSize)
    await fileCheck.feed(lines.slice(from, from + pageSize));
  await fileCheck.end({ index: null, head: NOTHING });
  return fileCheck.discrepancies;
}

const pageSize = fc.integer({ min: 1, max: 12 });

test('whatever a crash can leave past the cursor is no discrepancy', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.nat(unclaimed.length),
      fc.array(fc.nat(unclaimed.length)),
      pageSize,
      async (length, holes, size) => {
        const torn = unclaimed.subarray(0, length).map((byte, at) => (holes.includes(at) ? 0 : byte));
        expect(await check(Buffer.concat([claimed, torn]), size)).toEqual([]);
      },
    ),
    SEEDED,
  );
});

test('any changed byte is found, and blamed first on its own record', async () => {
  const whole = Buffer.concat([claimed, unclaimed]);
  await fc.assert(
    fc.asyncProperty(fc.nat(whole.length - 1), fc.nat(255), pageSize, async (at, byte, size) => {
      fc.pre(byte !== whole[at] && (byte !== 0 || at < claimed.length));
      const record = whole.subarray(0, at).filter((each) => each === 0x0a).length;
      const [first] = await check(Buffer.from(whole).fill(byte, at, at + 1), size);
      expect(first).toMatchObject({ file: 'file', record });
    }),
    SEEDED,
  );
});

test('any cut below the cursor is found', async () => {
  for (let length = 0; length < claimed.length; length++) {
    expect(await check(claimed.subarray(0, length), 5)).toMatchObject([{ problem: 'file cut short' }]);
  }
});

test('several faults in one file are each reported', async () => {
  const text = (index) => lines[index].bytes.toString();
  const onDisk = [
    text(0),
    'note\n',
    text(1),
    text(4),
    text(5).replace('line', 'longer line'),
    text(6),
    text(7),
  ].join('');
  expect((await check(Buffer.from(onDisk), 12)).map(({ record, problem }) => [record, problem])).toEqual([
    [1, 'foreign line'],
    [2, '2 lines missing'],
    [5, 'line changed'],
  ]);
});

test('no source name can place a file outside summaries/, or share one', () => {
  const part = fc.constantFrom(
    '..',
    '/',
    '\\',
    '.',
    'a',
    'A',
    '\0',
    ':',
    '\ud83d',
    'é',
    'e\u0301',
    '-2',
    '語'.repeat(90),
  );
  fc.assert(
    fc.property(fc.uniqueArray(fc.string({ unit: part })), (sources) => {
      const paths = fileNames(sources, false)
        .slice(1)
        .map((name) => name.path);
      expect(
        paths.filter(
          (path) => !/^summaries\/[^./\\][^/\\\0]*\.md$/.test(path) || Buffer.byteLength(path) > 255,
        ),
      ).toEqual([]);
      expect(new Set(paths.map((path) => path.normalize().toLowerCase())).size).toBe(sources.length);
    }),
    SEEDED,
  );
});
