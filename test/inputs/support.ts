import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { zipSync } from 'fflate';
import { afterAll, expect } from 'vitest';
import { type InputOptions, readInputs } from '../../inputs/index.js';

type Files = Record<string, string | Uint8Array>;

const root = mkdtempSync(join(tmpdir(), 'stint-inputs-test-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

export function folder(files: Files) {
  const path = mkdtempSync(join(root, 'in-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), content);
  }
  return path;
}

export async function read(inputs: string[], options?: InputOptions) {
  const { records: stream, report } = readInputs(inputs, options);
  const records = [];
  for await (const record of stream) records.push(record);
  return {
    records,
    report,
    texts: records.map((record) => record.text),
    ids: records.map((record) => record.id),
    sources: records.map((record) => record.source),
    said: records.map((record) => `${record.role}: ${record.text}`),
    warnings: report.warnings.join('\n'),
    ignored: Object.fromEntries(report.ignored.map(({ source, reason }) => [source, reason])),
    /** How many were skipped, over all files, for reasons that include `words`. */
    skipped: (words: string) =>
      report.files
        .flatMap((file) => file.skipped)
        .reduce((sum, { reason, count }) => sum + (reason.includes(words) ? count : 0), 0),
  };
}

export const readFile = (name: string, content: string | Uint8Array, options?: InputOptions) =>
  read([join(folder({ [name]: content }), name)], options);

export const readJson = (value: unknown, options = {}) => readFile('export.json', json(value), options);

export const readFolder = (files: Files, options?: InputOptions) => read([folder(files)], options);

/** The message and remedy of the usage error that `reading` must end in. */
export async function refusal(reading: Promise<unknown>) {
  const error = await reading.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error, String(error)).toMatchObject({ kind: 'usage' });
  return `${error.message} ${error.remedy}`;
}

export const json = (value: unknown) => JSON.stringify(value);
export const jsonl = (...values: unknown[]) => values.map((value) => `${json(value)}\n`).join('');

export function zip(files: Files, level: 0 | 6 = 6) {
  const entries = Object.entries(files).map(([name, content]) => [name, Buffer.from(content)]);
  return Buffer.from(zipSync(Object.fromEntries(entries), { level }));
}

/** A zstd frame of uncompressed blocks, or of blocks that each repeat one byte. */
export function zstd(...blocks: (string | { byte: number; times: number })[]) {
  const parts = blocks.flatMap((block, n) => {
    const raw = typeof block === 'string';
    const body = raw ? Buffer.from(block) : Buffer.of(block.byte);
    const header = Buffer.alloc(3);
    header.writeUIntLE(
      (raw ? body.length : block.times) * 8 + (raw ? 0 : 2) + Number(n === blocks.length - 1),
      0,
      3,
    );
    return [header, body];
  });
  return Buffer.concat([Buffer.from('28b52ffd0038', 'hex'), ...parts]);
}

export const escapeXml = (text: string) => text.replace(/[&<>"]/g, (c) => `&#${c.charCodeAt(0)};`);

/** A cell is text, null for none, or the attributes and content of its element. */
type Cell = string | null | [attributes: string, content: string];

/** Style 1 is a date, 2 a date and time, 3 the format `000`, and those from 4 are `formats`. */
export function xlsx(
  sheets: Record<string, Cell[][]>,
  { inline = false, date1904 = false, merges = [] as string[], formats = [] as (string | number)[] } = {},
) {
  const strings: string[] = [];
  const text = (value: string) =>
    `<t xml:space="preserve">${escapeXml(value).replace(/_(?=x)|[^\P{Cc}\n\t]/gu, (c) => `_x${c.charCodeAt(0).toString(16).padStart(4, '0')}_`)}</t>`;
  const cell = (value: Cell, at: string) => {
    if (value === null) return '';
    if (Array.isArray(value)) return `<c r="${at}" ${value[0]}>${value[1]}</c>`;
    if (inline) return `<c r="${at}" t="inlineStr"><is>${text(value)}</is></c>`;
    return `<c r="${at}" t="s"><v>${strings.push(value) - 1}</v></c>`;
  };
  const row = (cells: Cell[], r: number) =>
    cells.length === 0
      ? ''
      : `<row r="${r + 1}">${cells.map((value, c) => cell(value, String.fromCharCode(65 + c) + (r + 1))).join('')}</row>`;
  const names = Object.keys(sheets);
  const styles = [0, 14, 22, '000', ...formats];
  const parts = Object.values(sheets).map((rows, n) => [
    `xl/worksheets/s${n}.xml`,
    `<?xml version="1.0"?><worksheet><sheetData>${rows.map(row).join('')}</sheetData><mergeCells>${merges.map((ref) => `<mergeCell ref="${ref}"/>`).join('')}</mergeCells></worksheet>`,
  ]);
  return zip({
    ...Object.fromEntries(parts),
    'xl/workbook.xml': `<workbook><workbookPr date1904="${Number(date1904)}"/><sheets>${names.map((name, n) => `<sheet name="${name}" r:id="r${n}"/>`).join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${names.map((_, n) => `<Relationship Id="r${n}" Target="worksheets/s${n}.xml"/>`).join('')}</Relationships>`,
    'xl/sharedStrings.xml': `<sst>${strings.map((value) => `<si>${text(value)}</si>`).join('')}</sst>`,
    'xl/styles.xml':
      `<styleSheet><numFmts>${styles.map((style, n) => (typeof style === 'string' ? `<numFmt numFmtId="${164 + n}" formatCode="${escapeXml(style)}"/>` : '')).join('')}</numFmts>` +
      `<cellXfs>${styles.map((style, n) => `<xf numFmtId="${typeof style === 'string' ? 164 + n : style}"/>`).join('')}</cellXfs></styleSheet>`,
  });
}
