// Not exceljs: its streaming reader garbled 74 of 20,000 cells of Japanese text.
import { posix } from 'node:path';
import { Parser } from 'htmlparser2';
import { format, getFormatDateInfo, isDateFormat, isValidFormat } from 'numfmt';
import { detectEncoding } from '../../core/text/decode.js';
import { damaged, firstBytes } from '../files/file.js';
import type { ZipEntry } from '../files/zip.js';
import { LIMITS } from '../limits.js';
import type { Reading } from '../reading.js';
import { decode } from '../text/decode.js';
import type { GridRow } from './header.js';
import { columnIndex, fillingDown, mergesOf } from './merges.js';

export interface Sheet {
  name: string;
  hidden: boolean;
  rows(): AsyncGenerator<GridRow[]>;
}

type Attributes = Record<string, string | undefined>;

interface XmlHandlers {
  open?(tag: string, attributes: Attributes): void;
  /** `text` is what stands between this closing tag and the tag before it. */
  close?(tag: string, text: string): void;
}

const MOST_COLUMNS = 16_384;
const DAYS_FROM_1900_TO_1904 = 1462;
/** Built-in formats of numbers. The file does not say which currency 5 to 8, 42 and 44 show, so those have none. */
const NUMBER_PATTERNS: Record<number, string> = {
  1: '0',
  2: '0.00',
  9: '0%',
  10: '0.00%',
  12: '# ?/?',
  13: '# ??/??',
  3: '#,##0',
  4: '#,##0.00',
  ...Object.fromEntries([5, 6, 37, 38, 41, 42].map((id) => [id, '#,##0;(#,##0)'])),
  ...Object.fromEntries([7, 8, 39, 40, 43, 44].map((id) => [id, '#,##0.00;(#,##0.00)'])),
};

/** The sheets of an xlsx file. Their rows stream; only the shared strings are held in memory. */
export async function openWorkbook(entries: ZipEntry[], reading: Reading): Promise<Sheet[]> {
  const part = (name: string): ZipEntry | undefined =>
    entries.find((entry) => entry.name.toLowerCase() === name.toLowerCase());
  const read = async (entry: ZipEntry | undefined, handlers: XmlHandlers): Promise<void> => {
    if (entry) for await (const _ of readXml(entry, handlers, reading));
  };
  const linksOf = async (
    name: string,
  ): Promise<{ id: string; type: string; entry: ZipEntry | undefined }[]> => {
    const { dir, base } = posix.parse(name);
    const links: Awaited<ReturnType<typeof linksOf>> = [];
    await read(part(posix.join(dir, '_rels', `${base}.rels`)), {
      open(tag, { Id = '', Type = '', Target = '' }) {
        const entry = part(posix.resolve('/', dir, Target).slice(1));
        if (tag === 'Relationship') links.push({ id: Id, type: posix.basename(Type), entry });
      },
    });
    return links;
  };
  // The package's own links say where its workbook is, which need not be under xl/.
  const book =
    (await linksOf('')).find(({ type }) => type === 'officeDocument')?.entry ??
    entries.find((entry) => /(^|\/)workbook\d*\.xml$/i.test(entry.name));
  if (!book) throw damaged(reading.source, 'xlsx', 'its list of sheets is missing');
  const links = await linksOf(book.name);
  const linked = (type: string): ZipEntry | undefined =>
    links.find((link) => link.type === type)?.entry ??
    part(posix.join(posix.dirname(book.name), `${type}.xml`));

  const strings: string[] = [];
  const shared = new RichText();
  await read(linked('sharedStrings'), {
    close: (tag, text) => (tag === 'si' ? strings.push(shared.take()) : shared.close(tag, text)),
  });

  const patterns = new Map<string, string>();
  const formats: string[] = [];
  let inCellFormats = false;
  await read(linked('styles'), {
    open(tag, { numFmtId = '0', formatCode = '' }) {
      if (tag === 'numFmt' && !patterns.has(numFmtId)) patterns.set(numFmtId, formatCode);
      if (tag === 'cellXfs') inCellFormats = true;
      if (tag === 'xf' && inCellFormats)
        formats.push(patterns.get(numFmtId) ?? builtInPattern(Number(numFmtId)));
    },
    close(tag) {
      if (tag === 'cellXfs') inCellFormats = false;
    },
  });

  const sheets: Sheet[] = [];
  let epoch = 0;
  await read(book, {
    open(tag, attributes) {
      if (tag === 'workbookPr' && /^(1|true)$/.test(attributes.date1904 ?? ''))
        epoch = DAYS_FROM_1900_TO_1904;
      if (tag !== 'sheet') return;
      const id = Object.entries(attributes).find(([name]) => name.endsWith(':id'))?.[1];
      const { name = '', state = 'visible' } = attributes;
      const entry = links.find((link) => link.id === id)?.entry;
      if (!entry) throw damaged(reading.source, 'xlsx', `the sheet ${JSON.stringify(name)} is missing`);
      const rows = (): AsyncGenerator<GridRow[]> =>
        sheetRows(entry, { strings, styles: formats.map((pattern) => numberStyle(pattern, epoch)) }, reading);
      sheets.push({ name, hidden: state !== 'visible', rows });
    },
  });
  return sheets;
}

async function* sheetRows(
  entry: ZipEntry,
  book: { strings: string[]; styles: ((typed: string) => string)[] },
  reading: Reading,
): AsyncGenerator<GridRow[]> {
  const rows: GridRow[] = [];
  const fillDown = fillingDown(await mergesOf(textOf(entry, reading)));
  const inline = new RichText();
  let row: GridRow = { line: 0, cells: [] };
  let cell: Attributes = {};
  let value = '';
  let formula = false;
  const shown = (): string => {
    if (cell.t === 's' && value !== '') {
      const text = book.strings[Number(value)];
      if (text === undefined) throw damaged(reading.source, 'xlsx', `the text of cell ${cell.r} is missing`);
      return text;
    }
    if (cell.t === 'inlineStr') return inline.take() || value;
    if (value === '') return '';
    if (cell.t === 'b') return value === '0' ? 'FALSE' : 'TRUE';
    if (cell.t !== undefined && cell.t !== 'n') return unescaped(value);
    return Number.isFinite(Number(value)) ? (book.styles[Number(cell.s ?? 0)] ?? plainNumber)(value) : value;
  };
  const handlers: XmlHandlers = {
    open(tag, attributes) {
      if (tag === 'row') row = { line: Number(attributes.r ?? row.line + 1), cells: [] };
      else if (tag === 'c') [cell, value, formula] = [attributes, '', false];
      else if (tag === 'f') formula = true;
    },
    close(tag, text) {
      if (tag === 'v') value = text;
      else if (tag === 'row') rows.push(fillDown(row));
      else if (tag !== 'c') inline.close(tag, text);
      else {
        if (formula && value === '' && cell.t !== 'str') {
          reading.warn(
            'some formulas have no saved value and were read as empty. Open it and save it again.',
          );
        }
        const column = columnOf(cell.r) ?? row.cells.length;
        if (column >= MOST_COLUMNS) throw damaged(reading.source, 'xlsx', `there is no cell ${cell.r}`);
        while (row.cells.length < column) row.cells.push('');
        row.cells[column] = shown();
      }
    },
  };
  for await (const _ of readXml(entry, handlers, reading)) yield rows.splice(0);
}

/** Yields after each chunk. Tags lose their namespace prefix. */
async function* readXml(entry: ZipEntry, handlers: XmlHandlers, reading: Reading): AsyncGenerator<void> {
  const local = (tag: string): string => tag.slice(tag.indexOf(':') + 1);
  let text = '';
  let depth = 0;
  const parser = new Parser(
    {
      onopentag(tag, attributes) {
        text = '';
        if (++depth > LIMITS.nesting)
          throw damaged(reading.source, 'xlsx', `${entry.name} is nested too deeply`);
        handlers.open?.(local(tag), attributes);
      },
      ontext(more) {
        text += more;
        if (text.length > LIMITS.recordSize) throw damaged(reading.source, 'xlsx', 'a cell is too large');
      },
      onclosetag(tag) {
        depth--;
        handlers.close?.(local(tag), text);
        text = '';
      },
    },
    { xmlMode: true },
  );
  for await (const chunk of textOf(entry, reading)) {
    parser.write(chunk);
    yield;
  }
  if (depth > 0) throw damaged(reading.source, 'xlsx', `${entry.name} stops early`);
}

/** XML is UTF-8 unless it opens with a byte-order mark. */
async function* textOf(entry: ZipEntry, reading: Reading): AsyncGenerator<string> {
  yield* decode(entry.bytes(), detectEncoding(await firstBytes(entry, 4)) ?? 'utf-8', reading.source);
}

/** Joins the runs of a cell's text, leaving out the phonetic guides of Japanese Excel. */
class RichText {
  #runs: string[] = [];

  close(tag: string, text: string): void {
    if (tag === 't') this.#runs.push(text);
    else if (tag === 'rPh') this.#runs.pop();
  }

  take(): string {
    return unescaped(this.#runs.splice(0).join(''));
  }
}

/** XML reads CRLF as LF; a CR that is really in the cell is written `_x000D_`. */
function unescaped(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(/_x([\dA-Fa-f]{4})_/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

function columnOf(reference: string | undefined): number | undefined {
  const letters = /^[A-Z]+/.exec(reference ?? '')?.[0];
  return letters === undefined ? undefined : columnIndex(letters);
}

/** Of a built-in date or time, only which of the two it is matters here. */
function builtInPattern(id: number): string {
  if (id in NUMBER_PATTERNS) return NUMBER_PATTERNS[id] ?? 'General';
  if (id === 22) return 'yyyy-mm-dd hh:mm';
  if (id === 46) return '[h]:mm:ss';
  if ([18, 19, 20, 21, 32, 33, 45, 47].includes(id)) return 'hh:mm:ss';
  return (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58)
    ? 'yyyy-mm-dd'
    : 'General';
}

/** Dates become ISO 8601, and other numbers are as the sheet shows them. */
function numberStyle(pattern: string, epoch: number): (typed: string) => string {
  const options = { throws: false, nbsp: false };
  // An exponent would cut a long id short.
  if (/^(General|@|)$|E[+-]0/i.test(pattern) || !isValidFormat(pattern)) return plainNumber;
  if (!isDateFormat(pattern)) {
    // A currency's locale picks its sign, and not the separators, which are alike in the whole sheet.
    const local = pattern.replace(/(\[\$[^\]-]*)-[^\]]*\]/g, '$1]');
    return (typed) => {
      const shown = Math.abs(Number(typed)) < 1e15 ? format(local, Number(typed), options) : '';
      // A format can pad a number to line it up, or hide it.
      return shown.trim().replace(/ {2,}/g, ' ') || plainNumber(typed);
    };
  }
  const { year, month, day } = getFormatDateInfo(pattern);
  return (typed) => {
    const days = Number(typed);
    if (!year && !month && !day) return format('[hh]:mm:ss', days, options);
    return format(Number.isInteger(days) ? 'yyyy-mm-dd' : 'yyyy-mm-dd"T"hh:mm:ss', days + epoch, options);
  };
}

/** Excel keeps 15 digits; any after those in a fraction are only the binary rounding. */
function plainNumber(typed: string): string {
  if (/^-?\d+$/.test(typed)) return typed;
  const number = Number(typed);
  if (!Number.isInteger(number)) return String(Number(number.toPrecision(15)));
  return number.toLocaleString('en-US', { useGrouping: false });
}
