import { execFileSync } from 'node:child_process';
import { realpathSync, rmSync, symlinkSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { readInputs } from '../../inputs/index.js';
import { folder, jsonl, read, readFile, readFolder, refusal, xlsx, zip, zstd } from './support.js';

const rows = (...texts: string[]) => jsonl(...texts.map((text) => ({ text })));
const PNG = Buffer.from('89504e470d0a1a0a0000000d', 'hex');

describe('finding files', () => {
  test('arguments keep their order, and folders and archives are sorted by path', async () => {
    const files = { 'b.txt': 'b', 'a/z.txt': 'a/z', 'a.txt': 'a', 'Z.txt': 'Z', '.dot/x.txt': 'dot' };
    const first = join(folder({ 'last.txt': 'first' }), 'last.txt');
    const plain = await read([first, folder(files)]);
    expect(plain.sources).toEqual(['last.txt', '.dot/x.txt', 'Z.txt', 'a.txt', 'a/z.txt', 'b.txt']);
    expect(plain.records.map((record) => record.index)).toEqual([0, 1, 2, 3, 4, 5]);
    expect((await read([first, join(folder({ 'x.zip': zip(files) }), 'x.zip')])).records).toEqual(
      plain.records,
    );
  });

  test('different files never share a source, even by case', async () => {
    const root = folder({ 'a/x/n.txt': '1', 'b/x/n.txt': '2', 'c/x/n.txt': '3', 'd/N.TXT': '4' });
    const { sources } = await read(
      ['a/x/n.txt', 'b/x/n.txt', 'c/x/n.txt', 'd/N.TXT'].map((name) => join(root, name)),
    );
    expect(sources).toEqual(['n.txt', 'x/n.txt', 'x/n (2).txt', 'd/N.TXT']);
  });

  test('a file reached twice is read once, and link loops and broken links are survived', async () => {
    const root = folder({ 'sub/a.txt': 'a' });
    symlinkSync(root, join(root, 'sub/loop'));
    symlinkSync(join(root, 'sub/a.txt'), join(root, 'z.txt'));
    symlinkSync(join(root, 'gone'), join(root, 'broken.txt'));
    const { texts, ignored } = await read([root, join(root, 'sub/a.txt'), root]);
    expect(texts).toEqual(['a']);
    expect(ignored).toEqual({ 'broken.txt': 'a broken link', 'z.txt': 'the same file as sub/a.txt' });
  });

  test('a link out of the root is not followed, though it is swapped in after the files were found', async () => {
    const [root, outside] = [folder({ 'a.txt': 'a', 'b.txt': 'b' }), folder({ 'b.txt': 'PRIVATE' })];
    const texts = [];
    for await (const { text } of readInputs(['.'], { root: realpathSync(root) }).records) {
      texts.push(text);
      rmSync(join(root, 'b.txt'));
      symlinkSync(join(outside, 'b.txt'), join(root, 'b.txt'));
    }
    expect(texts).toEqual(['a']);
  });

  test('output folders, .git and node_modules are passed over, in folders, globs and zips', async () => {
    const files = {
      'a.txt': 'a',
      'old/.stint/job.json': '{}',
      'old/results.txt': 'x',
      '.git/x.txt': 'x',
      'node_modules/p/x.txt': 'x',
    };
    const root = folder({ ...files, 'new/x.txt': 'x' });
    const exclude = [join(root, 'new')];
    const plain = await read([root], { exclude });
    expect(plain.texts).toEqual(['a']);
    expect(Object.keys(plain.ignored)).toEqual(['.git', 'new', 'node_modules', 'old']);
    expect((await read([`${root}/**/*.txt`], { exclude })).texts).toEqual(['a']);
    expect((await readFile('x.zip', zip(files))).texts).toEqual(['a']);
    expect(await refusal(read([join(root, 'new/x.txt')], { exclude }))).toContain('in the output folder');
    expect((await read([join(root, 'old/results.txt')])).texts).toEqual(['x']);
  });

  test('a glob is expanded, unless a file has that very name', async () => {
    const root = folder({ 'd/b.txt': 'b', 'a.txt': 'a', 'c.md': 'c', '[a].txt': 'literal' });
    expect((await read([`${root}/**/?.txt`])).sources).toEqual(['a.txt', 'd/b.txt']);
    expect((await read([join(root, '[a].txt')])).texts).toEqual(['literal']);
    expect(await refusal(read([`${root}/*.csv`]))).toContain('No file matches');
    expect(await refusal(read([join(root, 'absent.csv')]))).toContain('There is no file or folder');
  });

  test.each([
    ['JSONL', Buffer.from(rows('hello'))],
    ['gzipped CSV', gzipSync('id,text\n1,hello\n')],
    ['xlsx', xlsx({ S: [['text'], ['hello']] })],
    ['text', Buffer.from('hello')],
  ])('standard input can hold %s, arriving a byte at a time', async (_, bytes) => {
    const { records } = await read(['-'], {
      stdin: Readable.from([...bytes].map((byte) => Buffer.of(byte))),
    });
    expect(records).toMatchObject([{ source: 'stdin', text: 'hello' }]);
  });

  test('a named pipe is read', async () => {
    const pipe = join(folder({}), 'pipe');
    execFileSync('mkfifo', [pipe]);
    const [{ texts }] = await Promise.all([read([pipe]), writeFile(pipe, rows('a', 'b'))]);
    expect(texts).toEqual(['a', 'b']);
  });

  test.each([
    ['a.png', PNG, 'image'],
    ['a.pptx', 'PK\x03\x04 cut short', 'a PowerPoint presentation'],
    ['a.xls', Buffer.from('d0cf11e0a1b11ae1', 'hex'), 'Office file'],
    ['a.tsv', '<!doctype html><p>hi', 'a web page'],
    ['a.csv', Buffer.from(Array.from({ length: 500 }, (_, n) => (n * 37 + 5) % 256)), 'a binary file'],
    ['a.jsonl', '\n \n', 'empty'],
  ])('%s is reported in a folder, and an error when named', async (name, content, what) => {
    const { texts, ignored } = await readFolder({ [name]: content, 'ok.txt': 'ok' });
    expect(texts).toEqual(['ok']);
    expect(ignored[name]).toContain(what);
    expect(await refusal(readFile(name, content))).toContain(what);
  });

  test('code, settings and hidden files in a folder do not become records', async () => {
    const strays = {
      'run.py': 'print(1)',
      '.env': 'KEY=two words',
      'package.json': '{"name":"x","description":"A package of things"}',
      'tsconfig.json': '{ // comment\n}',
      'numbers.csv': 'a,b\n1,2\n',
    };
    const { texts, ignored } = await readFolder({ ...strays, 'ok.txt': 'ok' });
    expect(texts).toEqual(['ok']);
    expect(Object.keys(ignored).sort()).toEqual(Object.keys(strays).sort());
  });

  test('an input with no records says why', async () => {
    expect(await refusal(readFolder({}))).toContain('no files');
    expect(await refusal(readFolder({ 'a.png': PNG }))).toContain('a.png is an image');
    expect(await refusal(readFile('a.csv', 'id,text\n'))).toContain('a.csv has no rows');
    expect(await refusal(readFile('a.json', '[]'))).toContain('a.json has no rows');
    expect(await refusal(readFolder({ 'a.csv': 'id,body\n1,x\n' }, { textField: 'nope' }))).toContain(
      '"body"',
    );
  });
});

describe('archives', () => {
  test('gzip, zstd and nested zips are told by content', async () => {
    const inner = zip({ 'x/c.bin': gzipSync(rows('c', 'd')) }, 0);
    const outer = zip({ 'a.jsonl.zst': Buffer.concat([zstd(rows('a')), zstd(rows('b'))]), 'in.zip': inner });
    const { texts, sources } = await readFile('download', outer);
    expect(texts).toEqual(['a', 'b', 'c', 'd']);
    expect([...new Set(sources)]).toEqual(['a.jsonl.zst', 'in.zip/x/c.bin']);
    expect((await readFolder({ 'd/in.zip': inner })).sources[0]).toBe('d/in.zip/x/c.bin');
  });

  test('a large zip entry is read whole', async () => {
    const texts = Array.from({ length: 700 }, (_, n) => `${n} `.repeat(200));
    expect((await readFile('a.zip', zip({ 'a.jsonl': rows(...texts) }))).texts).toEqual(texts);
  });

  test('no name in an archive makes a source absolute or lets it climb', async () => {
    const names = ['../../up.txt', '/etc/abs.txt', 'C:\\win\\..\\x.txt', 'a/\u001b[31m.txt', 'up.txt'];
    const { sources } = await readFile('x.zip', zip(Object.fromEntries(names.map((name) => [name, 'x']))));
    expect(sources).toEqual(['C_/win/x.txt', 'a/_[31m.txt', 'etc/abs.txt', 'up.txt', 'x.zip/up.txt']);
  });

  const many = rows(...Array.from({ length: 3000 }, (_, n) => `row ${n}`));
  test.each([
    ['gzip', gzipSync(many)],
    ['zstd', zstd(many)],
    ['zip', zip({ 'a.jsonl': many })],
  ])('a truncated %s is an error, even in a folder and with --skip-bad', async (format, bytes) => {
    const cut = { 'a.bin': bytes.subarray(0, -6), 'ok.txt': 'ok' };
    expect(await refusal(readFolder(cut, { skipBad: true }))).toContain(`truncated or damaged ${format}`);
  });

  test('a zip entry that is larger than it claims is refused', async () => {
    const bytes = zip({ 'a.jsonl': many });
    bytes.writeUInt32LE(100, bytes.lastIndexOf('PK\x01\x02') + 24);
    expect(await refusal(readFile('a.zip', bytes))).toContain('stated size');
  });

  test('an encrypted entry is reported', async () => {
    const bytes = zip({ 'a.jsonl': many });
    bytes.writeUInt16LE(1, bytes.lastIndexOf('PK\x01\x02') + 8);
    expect(await refusal(readFile('a.zip', bytes))).toContain('a.jsonl is encrypted');
  });
});

describe('limits', () => {
  const repeated = (byte: number, megabytes: number) =>
    Array(megabytes * 8).fill({ byte, times: 128 * 1024 });

  test('archives nest five deep and no deeper', async () => {
    const nest = (depth: number): Buffer =>
      zip(depth === 1 ? { 'a.txt': 'a' } : { 'n.zip': nest(depth - 1) });
    expect((await readFile('n.zip', nest(5))).texts).toEqual(['a']);
    expect(await refusal(readFile('n.zip', nest(6)))).toContain('5 archives deep');
  });

  test('a file that unpacks to far more than its size is refused', async () => {
    const bytes = zip({ 'a.txt': 'a'.repeat(1000) });
    bytes.writeUInt32LE(3e9, bytes.lastIndexOf('PK\x01\x02') + 24);
    expect(await refusal(readFile('a.zip', bytes))).toContain('unpacks to more than');
    expect(await refusal(readFile('a.zst', zstd(...repeated(10, 600))))).toContain('unpacks to more than');
  });

  test('a record past the size limit is refused with its line', async () => {
    const bytes = zstd(rows('a', 'b'), '{"text":"', ...repeated(97, 65), '"}\n');
    expect(await refusal(readFile('a.jsonl.zst', bytes))).toMatch(/line 3: .*limit of 64 MB/);
  });

  test.each([300, 2_000_000])('JSON nested %i deep is refused with its line', async (depth) => {
    const deep = `{"text":"x","a":${'['.repeat(depth)}${']'.repeat(depth)}}\n`;
    expect(await refusal(readFile('a.jsonl', rows('a') + deep))).toMatch(/line 2: nested more deeply/);
  });
});
