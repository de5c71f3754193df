/**
 * A workbook, written only as fast as it is read. The spreadsheet libraries either build it in memory or
 * ignore backpressure, so the few parts that a workbook needs are written here and zipped as a stream.
 */
import { Readable } from 'node:stream';
import { ZipFile } from 'yazl';
import { type Sheet, SPREADSHEET, STYLES, sheetOf } from './sheet.js';
import type { Cell, Changed, Table } from './table.js';

/** One of a worksheet's 1,048,576 rows holds the headings. */
export const SHEET_RECORDS = 1_048_575;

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

/** Takes its rows from an iterator that the next sheet goes on with. */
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

export function xlsx(table: Table, total: number, changed: Changed, sheetRecords = SHEET_RECORDS): Readable {
  const sheet = sheetOf(table.columns, changed);
  const paths = Array.from(
    { length: Math.ceil(total / sheetRecords) },
    (_, at) => `worksheets/sheet${at + 1}.xml`,
  );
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
