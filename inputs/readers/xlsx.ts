import { usageError } from '../../core/errors.js';
import type { InputFile } from '../files/file.js';
import type { Reading } from '../reading.js';
import { listed, normalizeName } from '../tables/columns.js';
import { gridDrafts } from '../tables/grid.js';
import { filled, findHeader, type GridRow, HEADER_SAMPLE } from '../tables/header.js';
import { withFirstBatchOf } from '../tables/rows.js';
import type { Sheet } from '../tables/workbook.js';
import type { Candidate, Content } from './reader.js';

export async function readXlsx({ file, document, reading }: Candidate): Promise<Content | undefined> {
  if (document?.type !== 'xlsx') return undefined;
  return {
    kind: 'records',
    format: 'xlsx',
    drafts: () => gridDrafts(xlsxGrid(file, reading), reading, { strict: false }),
  };
}

async function* xlsxGrid(file: InputFile, reading: Reading): AsyncGenerator<GridRow[]> {
  const { listZip } = await import('../files/zip.js');
  const { openWorkbook } = await import('../tables/workbook.js');
  const store = await file.open();
  try {
    const sheets = await openWorkbook(await listZip(store, file.source), reading);
    const { sheet: wanted } = reading.options;
    const sheet =
      wanted === undefined ? await guessSheet(sheets, reading) : namedSheet(sheets, wanted, reading);
    if (sheet) yield* sheet.rows();
  } finally {
    await store.close();
  }
}

/** By name, or else by position from 1. */
function namedSheet(sheets: Sheet[], wanted: string, reading: Reading): Sheet {
  const sheet =
    sheets.find(({ name }) => name === wanted) ??
    sheets.find(({ name }) => name.trim().toLowerCase() === wanted.trim().toLowerCase()) ??
    (/^\d+$/.test(wanted) ? sheets[Number(wanted) - 1] : undefined);
  if (sheet) return sheet;
  throw usageError(
    'input-field-missing',
    `${reading.source} has no sheet ${JSON.stringify(wanted)}. Its sheets are ${listed(sheets.map(({ name }) => name))}.`,
    'Name one of them with --sheet.',
  );
}

/** The first of the sheets that look most like a table of records. The others are named in a warning. */
async function guessSheet(sheets: Sheet[], reading: Reading): Promise<Sheet | undefined> {
  if (sheets.length === 1) return sheets[0];
  const used: { sheet: Sheet; score: number }[] = [];
  for (const sheet of sheets) {
    const score = await tableScore(sheet, reading.options.textField);
    if (score !== undefined) used.push({ sheet, score });
  }
  const [chosen, ...others] = used.sort((a, b) => b.score - a.score).map(({ sheet }) => sheet);
  if (chosen && others.length > 0) {
    reading.skip('other sheets', others.length);
    const names = listed(others.map(({ name }) => name));
    reading.warn(`read the sheet ${JSON.stringify(chosen.name)}, not ${names}. Choose with --sheet.`);
  }
  return chosen;
}

/** How much a sheet looks like a table of records; earlier signs weigh more. Undefined for an empty sheet. */
async function tableScore(sheet: Sheet, textField: string | undefined): Promise<number | undefined> {
  for await (const rows of withFirstBatchOf(HEADER_SAMPLE, sheet.rows())) {
    const sample = rows.slice(0, HEADER_SAMPLE);
    const header = findHeader(sample, textField);
    if (header === undefined) return undefined;
    const names = filled(sample[header.at]?.cells ?? []);
    const signs = [
      sample.length > header.at + 1,
      !sheet.hidden,
      names.some((name) => normalizeName(name) === normalizeName(textField ?? 'text')),
      header.known,
      names.length > 1,
    ];
    return signs.reduce((score, sign) => score * 2 + Number(sign), 0);
  }
  return undefined;
}
