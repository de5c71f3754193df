import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { serialize } from 'node:v8';
import { deflateSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { ParserProcess } from '../../inputs/documents/process.js';
import { type ReadProgress, splitPdf } from '../../inputs/index.js';
import { LIMITS } from '../../inputs/limits.js';
import { png } from '../support/png.js';
import { docx, encrypted, paragraph, pdf, picture, run, textAt, wordPart } from './documents.js';
import { gptTalk } from './exports.js';
import { folder, json, read, readFile, readFolder, refusal, zip } from './support.js';

describe('PDF', () => {
  test('is read in the order of the page, whatever the order of drawing', async () => {
    const column = (x: number, name: string) =>
      [1, 2, 3, 4].map((n) => textAt(x, 700 - 12 * n, `the ${name} column goes on in line ${n}`));
    const [left, right] = [column(50, 'left'), column(300, 'right')];
    const lines = (name: string) => [1, 2, 3, 4].map((n) => `the ${name} column goes on in line ${n}`);
    const tableRow = (y: number, item: string, price: string) => [
      textAt(50, y, `A ${item} with a long description that`),
      textAt(50, y - 12, 'wraps in its cell'),
      textAt(300, y, `Note on the ${item} that is also long`),
      textAt(500, y, price),
    ];
    const file = await pdf(
      [...right, ...left, textAt(50, 750, 'Annual report', 20)],
      left.flatMap((line, n) => [line, ...right.slice(n, n + 1)]),
      [...tableRow(700, 'kettle', '12'), ...tableRow(670, 'toaster', '30'), ...tableRow(640, 'lamp', '8')],
      [
        textAt(300, 700, 'Acme'),
        textAt(300, 688, '10'),
        textAt(312, 692, '3', 6),
        textAt(50, 700, 'Seller'),
        textAt(50, 688, 'Units'),
      ],
    );
    const { texts, records } = await readFile('a.pdf', file, { perPage: true });
    expect(texts.map((text) => text.split(/\n+/))).toEqual([
      ['# Annual report', ...lines('left'), ...lines('right')],
      [...lines('left'), ...lines('right')],
      [
        'A kettle with a long description that wraps in its cell\tNote on the kettle that is also long\t12',
        'A toaster with a long description that wraps in its cell\tNote on the toaster that is also long\t30',
        'A lamp with a long description that wraps in its cell\tNote on the lamp that is also long\t8',
      ],
      ['Seller\tAcme', 'Units\t10^3'],
    ]);
    expect(records.map(({ fields }) => fields.page)).toEqual([1, 2, 3, 4]);
  });

  test('has the offset of each page, and what was typed into its form', async () => {
    const file = await pdf(
      textAt(50, 700, 'One'),
      [],
      [
        textAt(50, 700, 'Name'),
        (page) => {
          const field = page.doc.getForm().createTextField('name');
          field.setText('Ann Lee');
          field.addToPage(page, { x: 100, y: 695, height: 16 });
        },
      ],
    );
    const [record] = (await readFile('a.pdf', file)).records;
    expect(record).toMatchObject({ text: 'One\n\nName\tAnn Lee', pages: [0, 5, 5] });
    expect(record?.attachment).toBeUndefined();
  });

  test('a scan is attached, also when it is stamped or is one page among others', async () => {
    const files = {
      'logo.pdf': await pdf([picture(0.1), textAt(50, 700, 'Receipt')]),
      'mixed.pdf': await pdf(textAt(50, 700, 'Letter'), [picture(), textAt(50, 20, 'Scanned by phone')]),
      'scan.pdf': await pdf(picture()),
    };
    const attached = (name: keyof typeof files, pages: number) => ({
      mediaType: 'application/pdf',
      bytes: files[name],
      pages,
    });
    expect((await readFolder(files)).records.map(({ text, attachment }) => [text, attachment])).toEqual([
      ['Receipt', undefined],
      ['Letter\n\nScanned by phone', attached('mixed.pdf', 2)],
      ['', attached('scan.pdf', 1)],
    ]);
    const [letter, scan] = (await readFile('a.pdf', files['mixed.pdf'], { perPage: true })).records;
    expect([letter?.attachment, scan?.attachment?.pages]).toEqual([undefined, 1]);
    expect((await readFile('page.pdf', scan?.attachment?.bytes ?? '')).texts).toEqual(['Scanned by phone']);
  });

  test('a restricted scan is attached unencrypted, and splits into the same bytes every time', async () => {
    const file = await encrypted(await pdf(picture(), textAt(50, 700, 'Two'), textAt(50, 700, 'Three')), '');
    const attachment = (await readFile('a.pdf', file)).records[0]?.attachment;
    if (attachment === undefined) throw new Error('It has no attachment.');
    expect([file, Buffer.from(attachment.bytes)].map((bytes) => bytes.includes('/Encrypt'))).toEqual([
      true,
      false,
    ]);
    const [first, rest, again] = await splitPdf(
      attachment,
      [
        [1, 1],
        [2, 3],
        [2, 3],
      ],
      'a.pdf',
    );
    expect([first?.pages, rest?.pages, again]).toEqual([1, 2, rest]);
    expect((await readFile('rest.pdf', rest?.bytes ?? '')).texts).toEqual(['Two\n\nThree']);
    await expect(splitPdf(attachment, [[3, 4]], 'a.pdf')).rejects.toThrow('a.pdf has no pages 3 to 4');
  });
});

test('a Word file keeps its headings, clause numbers, tables, equations, letterhead and pages', async () => {
  const item = (list: number, level: number) =>
    `<w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="${list}"/></w:numPr>`;
  const level = (depth: number, format: string, pattern: string) =>
    `<w:lvl w:ilvl="${depth}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${pattern}"/></w:lvl>`;
  const list = (id: number, levels: string) =>
    `<w:abstractNum w:abstractNumId="${id}">${levels}</w:abstractNum><w:num w:numId="${id}"><w:abstractNumId w:val="${id}"/></w:num>`;
  const row = (...cells: string[]) =>
    `<w:tr>${cells.map((cell) => `<w:tc>${paragraph(cell)}</w:tc>`).join('')}</w:tr>`;
  const fraction = '<m:f><m:num><m:r><m:t>a</m:t></m:r></m:num><m:den><m:r><m:t>b</m:t></m:r></m:den></m:f>';
  const file = docx(
    [
      paragraph('Rent', '<w:pStyle w:val="Heading1"/>'),
      paragraph('It is due monthly.', item(1, 1)),
      paragraph('Keys', item(2, 0)),
      paragraph('It may rise.', item(1, 1)),
      `<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:lastRenderedPageBreak/></w:r>${run('Costs')}</w:p>`,
      `<w:tbl>${row('Item', 'Price')}${row('', '12')}</w:tbl>`,
      `<w:p>${run('Share: ')}<m:oMath>${fraction}</m:oMath></w:p>`,
    ].join(''),
    {
      'word/header1.xml': wordPart('hdr', paragraph('Acme Lettings') + paragraph('1')),
      'word/styles.xml': wordPart(
        'styles',
        `<w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/><w:pPr>${item(1, 0)}</w:pPr></w:style>`,
      ),
      'word/numbering.xml': wordPart(
        'numbering',
        list(1, level(0, 'upperRoman', '%1.') + level(1, 'lowerLetter', '%1(%2)')) +
          list(2, level(0, 'bullet', '•')),
      ),
    },
  );
  const [{ text = '', pages } = {}] = (await readFile('lease.docx', file)).records;
  expect(text.split(/\n+/)).toEqual([
    'Acme Lettings',
    '# I. Rent',
    'I(a) It is due monthly.',
    '- Keys',
    'I(b) It may rise.',
    '# II. Costs',
    '| Item | Price |',
    '| | 12 |',
    'Share: (a)/(b)',
  ]);
  expect(pages).toEqual([0, text.indexOf('# II.')]);
});

test('a saved page keeps its content, and loses its navigation, its scripts and the files beside it', async () => {
  const page = `<!doctype html><title>Order 7</title><script>var jsonData = 1</script><style>p { margin: 0 }</style>
    <nav>Site map</nav><div class="top-menu"><a href="/a">Home</a> <a href="/b">Shop</a></div>
    <div id="cookie-banner">We use cookies</div><p hidden>Unseen</p>
    <div class="has-sidebar"><h2>Your <a href="/order">order</a></h2><ul><li><p>Kettle &amp; lid</p></li></ul>
    <table><tr><th>Size</th><th>Price</th></tr><tr><td>10<sup>3</sup> ml</td><td>&lt;12</td></tr></table>
    <p>Gift note: <input value="For Bo"><input type="password" value="secret"></p></div>
    <footer>Pay to account 12345678</footer>`;
  const { texts, ignored } = await readFolder({
    'deep.html': `<html>${'<font>'.repeat(2000)}Old page`,
    'latin.html': Buffer.from('<meta charset="iso-8859-1"><p>Caf\xe9 \x80 5', 'latin1'),
    'order.html': page,
    'order_files/frame.html': '<p>An advertisement',
  });
  expect(texts.map((text) => text.split(/\n+/))).toEqual([
    ['Old page'],
    ['Café € 5'],
    [
      'Order 7',
      '## Your order',
      '- Kettle & lid',
      '| Size | Price |',
      '| 10^3 ml | <12 |',
      'Gift note: For Bo',
      'Pay to account 12345678',
    ],
  ]);
  expect(ignored).toEqual({ 'order_files/frame.html': 'a part of a saved web page' });
});

describe('a document that cannot be read', () => {
  test('is one record that names the file and the cause, and the others are read', async () => {
    const good = await pdf(textAt(50, 700, 'Fine'));
    const lockedWord = Buffer.concat([
      Buffer.from('d0cf11e0', 'hex'),
      Buffer.from('EncryptedPackage', 'utf16le'),
    ]);
    const bad: [string, string | Buffer, string][] = [
      ['app.html', '<script src="app.js"></script>', 'a web page with no text'],
      ['cut.docx', docx(paragraph('Text')).subarray(0, 60), 'a truncated or damaged Word document'],
      ['cut.pdf', good.subarray(0, 100), 'a truncated or damaged PDF'],
      ['empty.pdf', '', 'empty'],
      ['locked.docx', lockedWord, 'locked with a password'],
      ['locked.pdf', await encrypted(good, 'open sesame'), 'locked with a password'],
      [
        'pictures.docx',
        docx('<w:p/>', { 'word/media/scan.png': png(1, 1) }),
        'a Word document with no text, only pictures',
      ],
    ];
    const root = folder({ ...Object.fromEntries(bad), 'z.pdf': good });
    const progress: ReadProgress[] = [];
    const { records, warnings } = await read([root], { onProgress: (step) => progress.push(step) });
    expect(records.map(({ error, text }) => error ?? text)).toEqual([
      ...bad.map(([name, , cause]) => expect.stringContaining(`${name} is ${cause}`)),
      'Fine',
    ]);
    expect(warnings).toContain('locked.pdf is locked');
    expect(progress).toEqual(records.map((_, n) => ({ done: n + 1, total: 8 })));
    expect((await read([join(root, 'empty.pdf'), join(root, 'z.pdf')])).texts).toEqual(['', 'Fine']);
    expect(await refusal(read([join(root, 'empty.pdf')]))).toContain('empty.pdf is empty');
  });

  test.each([
    [{ documentMemory: 200 * 2 ** 20 }, 'limit of 200 MB of memory'],
    [{ documentSeconds: 0 }, 'limit of 0 seconds'],
  ])('is stopped at the limit %o, and the next has a new process', async (limit, cause) => {
    const stream = deflateSync(Buffer.alloc(2 ** 28, ' '), { level: 1 });
    const bomb = Buffer.concat([
      Buffer.from(`%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
        3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R>>endobj\n4 0 obj<</Filter/FlateDecode/Length ${stream.length}>>stream\n`),
      stream,
      Buffer.from('\nendstream endobj\ntrailer<</Root 1 0 R>>'),
    ]);
    const limits = { ...LIMITS, ...limit };
    const parser = new ParserProcess(limits);
    const stopped = await parser.parse({ parser: 'pdf', bytes: bomb });
    Object.assign(limits, LIMITS);
    const next = await parser.parse({ parser: 'image', bytes: png(1, 1) });
    parser.close();
    expect(stopped).toMatchObject({ stopped: true, refusal: { what: expect.stringContaining(cause) } });
    expect(next).toMatchObject({ parts: [{ attachment: { width: 1 } }] });
  });
});

test('an unchanged document is taken from the cache, which only its owner can read', async () => {
  const root = folder({ 'in/a.html': '<p>First' });
  const cache = join(root, 'cache');
  const texts = async () => (await read([join(root, 'in')], { cache })).texts;
  expect(await texts()).toEqual(['First']);
  const entry = join(cache, readdirSync(cache)[0] ?? '');
  expect([cache, entry].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  writeFileSync(entry, serialize({ parts: [{ text: 'From the cache' }] }));
  expect(await texts()).toEqual(['From the cache']);
  writeFileSync(join(root, 'in/b.html'), '<p>Second');
  writeFileSync(entry, 'damaged');
  expect(await texts()).toEqual(['First', 'Second']);
});

describe('--include and quoted globs', () => {
  const project = {
    '.git/HEAD': 'ref',
    '.gitignore': 'build/\n*.gen.ts\ndata/\n',
    '.ssh/key': 'private',
    'README.md': 'Read me',
    'build/a.ts': 'built',
    'data/rows.txt': 'row',
    'src/.gitignore': '!kept.gen.ts\n',
    'src/a.gen.ts': 'generated',
    'src/a.ts': 'const a = 1, b = 2;',
    'src/kept.gen.ts': 'kept',
    'src/view.vue': '<div>view</div>',
  };

  test('read only the matching source code, as text, and honour .gitignore', async () => {
    const root = folder(project);
    const wanted = ['const a = 1, b = 2;', 'kept'];
    const included = await read([root], { include: ['**/*.ts'] });
    expect(included.texts).toEqual(wanted);
    expect(included.ignored).toMatchObject({
      build: expect.stringContaining('.gitignore'),
      'README.md': 'not matched by --include',
    });
    expect((await read([join(root, 'src')], { include: ['src/**/*.ts'] })).texts).toEqual(wanted);
    expect((await read([root], { include: ['src/', '!*.ts'] })).texts).toEqual(['<div>view</div>']);
    expect((await read([`${root}/**/*`])).texts).toEqual(['Read me', ...wanted, '<div>view</div>']);
    expect((await read([`${root}/data/*.txt`])).texts).toEqual(['row']);
    expect((await read([root])).texts).toEqual(['Read me', 'row']);
    expect(await refusal(read([join(root, 'src')], { include: ['*.py'] }))).toContain(
      'No file matches --include',
    );
  });

  test('read images, in archives too, but nothing that came with a chat export', async () => {
    const image = png(3, 2);
    const files = {
      'a.PNG': image,
      'chats/conversations.json': json([gptTalk('c', 'Hello')]),
      'chats/user.json': '{}',
      'chats/file-abc123.png': image,
      'chats/upload.pdf': '%PDF-',
      'more.zip': zip({ 'b.png': image, 'note.txt': 'Note' }),
    };
    expect((await readFolder(files)).texts).toEqual(['Hello', 'Note']);
    const { records } = await readFolder(files, { include: ['*.png'] });
    const attachment = { mediaType: 'image/png', bytes: image, pages: 1, width: 3, height: 2 };
    expect(records).toMatchObject([
      { source: 'a.PNG', attachment },
      { source: 'more.zip/b.png', attachment },
    ]);
  });
});
