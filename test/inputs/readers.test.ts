/** What every reader in the table must do. */
import { gzipSync } from 'node:zlib';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import type { InputOptions } from '../../inputs/index.js';
import { READERS } from '../../inputs/readers/index.js';
import { png } from '../support/png.js';
import { docx, paragraph, pdf, textAt } from './documents.js';
import { card, page } from './exports.js';
import { jsonl, readFile, readFolder, refusal, xlsx, zip } from './support.js';

const TEXTS = ['Zoë said 你好 to us', 'It came late'];

interface Sample {
  name: string;
  content: string | Buffer;
  format: string;
  texts?: string[];
  options?: InputOptions;
}

const exchange = `Prompted ${TEXTS[0]}<br>Jan 1, 2026, 1:00:00 AM UTC<br><p>${TEXTS[1]}</p>`;
const columnData = [{ name: 'text', data: TEXTS }];
const SAMPLES: Record<keyof typeof READERS, Sample> = {
  xlsx: { name: 'a.xlsx', format: 'xlsx', content: xlsx({ S: [['text'], ...TEXTS.map((text) => [text])] }) },
  parquet: { name: 'a.parquet', format: 'parquet', content: Buffer.from(parquetWriteBuffer({ columnData })) },
  pdf: {
    name: 'a.pdf',
    format: 'pdf',
    content: await pdf(textAt(50, 700, 'Zoë came late')),
    texts: ['Zoë came late'],
  },
  docx: {
    name: 'a.docx',
    format: 'docx',
    content: docx(TEXTS.map((text) => paragraph(text)).join('')),
    texts: [TEXTS.join('\n\n')],
  },
  image: { name: 'a.png', format: 'image', content: png(3, 2), texts: [''], options: { include: ['*'] } },
  json: { name: 'a.jsonl', format: 'jsonl', content: jsonl(...TEXTS.map((text) => ({ text }))) },
  html: { name: 'a.html', format: 'gemini', content: page(card(exchange)) },
  csv: { name: 'a.csv', format: 'csv', content: `id,text\n1,${TEXTS[0]}\n2,${TEXTS[1]}\n` },
  text: { name: 'a.txt', format: 'text', content: TEXTS.join('\n'), texts: [TEXTS.join('\n')] },
};

describe.each(Object.keys(READERS) as (keyof typeof READERS)[])('the %s reader', (reader) => {
  const { name, content, format, texts = TEXTS, options } = SAMPLES[reader];

  test('gives numbered records with their exact text, and reports them', async () => {
    const { records, report } = await readFile(name, content);
    expect(records).toMatchObject(texts.map((text, index) => ({ index, text, source: name })));
    expect(report).toMatchObject({ files: [{ source: name, format, records: texts.length }], warnings: [] });
  });

  test('knows its format without an extension', async () => {
    expect((await readFile('data', content)).report.files).toMatchObject([{ format, records: texts.length }]);
  });

  test('gives the same records from a folder, a zip and a gzip file', async () => {
    const { records } = await readFile(name, content);
    expect((await readFolder({ [name]: content }, options)).records).toEqual(records);
    expect((await readFile('a.zip', zip({ [name]: content }), options)).records).toEqual(records);
    expect((await readFile(name, gzipSync(content))).records).toEqual(records);
  });

  test('names an empty file of its kind', async () => {
    expect(await refusal(readFile(name, ''))).toContain(`${name} is empty`);
  });

  test('reads a file that is cut short, or says which file is damaged', async () => {
    const bytes = Buffer.from(content);
    const outcome = await readFile(name, bytes.subarray(0, bytes.length - 5)).catch((error) => error);
    expect(outcome).toMatchObject(
      outcome instanceof Error
        ? { kind: 'usage', message: expect.stringContaining(name), remedy: expect.stringMatching(/\w/) }
        : { report: { files: [{ format }] } },
    );
  });
});
