// Not exceljs: its streaming writer ignores backpressure, and held 125 MB for 100 MB of rows that nobody read.
// Not hucre: it streams, but has no number format for a single cell, so 1.50 above 3 would show as 1.5.
import { Readable } from 'node:stream';
import { ZipFile } from 'yazl';
import type { Cell, Table, WriteOptions } from '../table.js';
import { type Sheet, SPREADSHEET, STYLES, sheetOf } from './xlsx-sheet.js';

/** One of a worksheet's 1,048,576 rows holds the headings. */
const SHEET_RECORDS = 1_048_575;

const PROLOG = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const PACKAGE = 'http://schemas.openxmlformats.org/package/2006';
const RELATIONS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
const TYPE = 'application/vnd.openxmlformats-officedocument.spreadsheetml';

function relationships(targets: [type: string, path: string][]): string {
  const links = targets.map(
    ([type, path], at) => `<Relationship Id="rId${at + 1}" Type="${RELATIONS}/${type}" Target="${path}"/>`,
  );
  return `<Relationships xmlns="${PACKAGE}/relationships">${links.join('')}</Relationships>`;
}

function fixedParts(sheets: string[]): Record<string, string> {
  const typed = (path: string, type: string): string =>
    `<Override PartName="/xl/${path}" ContentType="${TYPE}.${type}+xml"/>`;
  const tabs = sheets.map(
    (_, at) =>
      `<sheet name="Results${at === 0 ? '' : ` ${at + 1}`}" sheetId="${at + 1}" r:id="rId${at + 1}"/>`,
  );
  return {
    '[Content_Types].xml': [
      `<Types xmlns="${PACKAGE}/content-types">`,
      '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>',
      '<Default Extension="xml" ContentType="application/xml"/>',
      typed('workbook.xml', 'sheet.main'),
      typed('styles.xml', 'styles'),
      ...sheets.map((path) => typed(path, 'worksheet')),
      '</Types>',
    ].join(''),
    '_rels/.rels': relationships([['officeDocument', 'xl/workbook.xml']]),
    'xl/workbook.xml':
      `<workbook xmlns="${SPREADSHEET}" xmlns:r="${RELATIONS}">` +
      `<bookViews><workbookView/></bookViews><sheets>${tabs.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relationships([
      ...sheets.map((path): [string, string] => ['worksheet', path]),
      ['styles', 'styles.xml'],
    ]),
    'xl/styles.xml': STYLES,
  };
}

async function* rowsOf({ pages }: Table): AsyncGenerator<Cell[]> {
  for await (const page of pages) yield* page;
}

/** Takes at most `most` rows, and leaves the rest in the iterator for the next sheet. */
async function* sheetXml(sheet: Sheet, rows: AsyncIterator<Cell[]>, most: number): AsyncGenerator<string> {
  let xml = PROLOG + sheet.opening;
  for (let count = 0; count < most; count++) {
    const next = await rows.next();
    if (next.done) break;
    xml += sheet.row(next.value, count + 2);
    if (xml.length < 1 << 16) continue;
    yield xml;
    xml = '';
  }
  yield xml + sheet.closing;
}

export function xlsx(table: Table, { changed, warn }: WriteOptions, sheetRecords = SHEET_RECORDS): Readable {
  const sheet = sheetOf(table.columns, changed);
  const paths = Array.from(
    { length: Math.ceil(table.rowCount / sheetRecords) },
    (_, at) => `worksheets/sheet${at + 1}.xml`,
  );
  if (paths.length > 1) warn('A worksheet holds 1,048,576 rows, so the records go on in further sheets.');
  const rows = rowsOf(table);
  const zip = new ZipFile();
  const output = zip.outputStream as Readable;
  const fail = (error: Error): void => void output.destroy(error);
  zip.on('error', fail);
  for (const [path, xml] of Object.entries(fixedParts(paths))) zip.addBuffer(Buffer.from(PROLOG + xml), path);
  // The archive reads its entries one after another, and a generator does not start until it is read.
  for (const path of paths) {
    const xml = Readable.from(sheetXml(sheet, rows, sheetRecords), { objectMode: false });
    zip.addReadStream(xml.on('error', fail), `xl/${path}`);
  }
  zip.end();
  return output;
}
