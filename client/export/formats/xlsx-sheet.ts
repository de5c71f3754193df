/** A table as the rows of a worksheet. Strings are inline, so that no table of them builds up in memory. */
import { usageError } from '../../../core/errors.js';
import { type Cell, type Column, cellText, isFormula, isPlainNumber, type WriteOptions } from '../table.js';

const CELL_CHARACTERS = 32_767;
const MOST_COLUMNS = 16_384;
const MOST_DECIMALS = 14;

export const SPREADSHEET = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main';

/** Positions in `cellXfs`. `number` is followed by one style for each count of decimals. */
const STYLE = { general: 0, heading: 1, quoted: 2, number: 3 };

const DECIMALS = Array.from({ length: MOST_DECIMALS + 1 }, (_, count) => count);
const numberFormat = (count: number): string =>
  `<numFmt numFmtId="${164 + count}" formatCode="${(0).toFixed(count)}"/>`;

export const STYLES = `<styleSheet xmlns="${SPREADSHEET}">
<numFmts count="${DECIMALS.length}">${DECIMALS.map(numberFormat).join('')}</numFmts>
<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="${STYLE.number + DECIMALS.length}"><xf xfId="0"/><xf xfId="0" fontId="1" applyFont="1"/><xf xfId="0" quotePrefix="1"/>
${DECIMALS.map((count) => `<xf xfId="0" numFmtId="${164 + count}" applyNumberFormat="1"/>`).join('')}</cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>`;

/** What XML cannot hold is written `_x0000_`, and so is the underscore of text that looks like that. */
function escaped(text: string): string {
  return text
    .replace(
      /(?![\t\n\r\x7f-\x9f])\p{Cc}|[\p{Cs}\ufffe\uffff]|_(?=x[\da-fA-F]{4})/gu,
      (character) => `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
    )
    .replace(/[&<>\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function textCell(place: string, text: string, style: number): string {
  return `<c r="${place}" s="${style}" t="inlineStr"><is><t xml:space="preserve">${escaped(text)}</t></is></c>`;
}

function cellXml(place: string, cell: Cell, numeric: boolean): string {
  const text = cellText(cell);
  if (text === '') return '';
  if (typeof cell === 'boolean') return `<c r="${place}" t="b"><v>${Number(cell)}</v></c>`;
  if ((numeric || typeof cell === 'number') && isPlainNumber(text))
    return `<c r="${place}" s="${STYLE.number + (text.split('.')[1]?.length ?? 0)}"><v>${text}</v></c>`;
  if (typeof cell === 'number' && !/^-?\d+$/.test(text)) return `<c r="${place}"><v>${text}</v></c>`;
  return textCell(place, text, isFormula(text) ? STYLE.quoted : STYLE.general);
}

/** Every piece but the last is at least one short of a full cell, since no surrogate pair is split. */
function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  for (let at = 0; at < text.length; ) {
    const splitsPair = (text.codePointAt(at + CELL_CHARACTERS - 1) ?? 0) > 0xffff;
    const end = at + CELL_CHARACTERS - (splitsPair ? 1 : 0);
    pieces.push(text.slice(at, end));
    at = end;
  }
  return pieces;
}

function letters(position: number): string {
  return (
    (position < 26 ? '' : letters(Math.floor(position / 26) - 1)) + String.fromCharCode(65 + (position % 26))
  );
}

export interface Sheet {
  /** Everything up to and including the row of headings. */
  opening: string;
  row(cells: Cell[], number: number): string;
  closing: string;
}

/** A column whose text is too long for a cell goes on in the columns "name (2)", "name (3)" after it. */
export function sheetOf(columns: Column[], changed: WriteOptions['changed']): Sheet {
  const taken = new Set(columns.map(({ name }) => name));
  const headings: { name: string; width: number }[] = [];
  const starts = columns.map(({ name, longest }) => {
    const start = headings.length;
    const width = Math.min(60, Math.max(8, name.length, longest) + 2);
    headings.push({ name, width });
    const needed = longest <= CELL_CHARACTERS ? 1 : Math.ceil(longest / (CELL_CHARACTERS - 1));
    for (let number = 2; headings.length < start + needed; number++)
      if (!taken.has(`${name} (${number})`)) headings.push({ name: `${name} (${number})`, width });
    return start;
  });
  if (headings.length > MOST_COLUMNS || headings.some(({ name }) => name.length > CELL_CHARACTERS)) {
    throw usageError(
      'too-wide',
      `A worksheet holds ${MOST_COLUMNS} columns, with names of up to ${CELL_CHARACTERS} characters. These ${headings.length} do not fit.`,
      'Export as JSONL or CSV.',
    );
  }
  const names = headings.map((_, at) => letters(at));

  function cellsXml(cell: Cell, at: number, number: number): string {
    const start = starts[at] ?? 0;
    const text = cellText(cell);
    if (text.length <= CELL_CHARACTERS)
      return cellXml(`${names[start]}${number}`, cell, columns[at]?.numeric === true);
    changed('Text longer than the 32,767 characters of a cell goes on in the next column');
    return piecesOf(text)
      .map((piece, offset) => cellXml(`${names[start + offset]}${number}`, piece, false))
      .join('');
  }

  const frozen = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>';
  const widths = headings.map(
    ({ width }, at) => `<col min="${at + 1}" max="${at + 1}" width="${width}" customWidth="1"/>`,
  );
  const heading = headings.map(({ name }, at) => textCell(`${names[at]}1`, name, STYLE.heading));
  return {
    opening:
      `<worksheet xmlns="${SPREADSHEET}"><sheetViews><sheetView workbookViewId="0">${frozen}</sheetView></sheetViews>` +
      `<cols>${widths.join('')}</cols><sheetData><row r="1">${heading.join('')}</row>`,
    row: (cells, number) =>
      `<row r="${number}">${cells.map((cell, at) => cellsXml(cell, at, number)).join('')}</row>`,
    closing: '</sheetData></worksheet>',
  };
}
