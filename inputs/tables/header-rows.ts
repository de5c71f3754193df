/** Headers of more than one row: groups above their columns, and the rows that survey tools add. */
import { usageError } from '../../core/errors.js';
import type { Reading } from '../reading.js';
import { normalizeName } from './columns.js';
import { filled, findHeader, type GridRow, isLabels, isNumeric } from './header.js';

/** The header is the rows from `start` up to `end`, where the records begin. With none, `names` is undefined. */
export interface HeaderRows {
  start: number;
  end: number;
  names: string[] | undefined;
}

const QUALTRICS_ID = /^\{["']ImportId["']:/;
/** What SurveyMonkey writes under a question that has one column. */
const SURVEY_ANSWER = /^(Open-Ended )?Response$/;
const NO_VALUE = /^(n\/?a|none|null|nan|unknown|tb[acd]|pending|\W*)$/i;

/** `sample` is a table's first rows, and `skipped` the empty rows before them. */
export function headerRowsOf(sample: GridRow[], skipped: number, reading: Reading): HeaderRows {
  // A sheet stores no empty rows, and a row of delimited text may span lines.
  const numberOf = (at: number): number =>
    reading.report.format === 'xlsx' ? (sample[at]?.line ?? Infinity) : skipped + at + 1;
  const { headerRows, textField } = reading.options;
  if (headerRows !== undefined) {
    const end = sample.filter((_, at) => numberOf(at) <= headerRows).length;
    if (headerRows === 0 || end > 0) return { start: 0, end, names: namesOf(sample.slice(0, end)) };
    throw usageError(
      'input-field-missing',
      `${reading.source} has nothing above row ${numberOf(0)}, so --header-rows ${headerRows} names no header.`,
      "Give the number of the header's last row, counting empty rows.",
    );
  }

  const { at = 0, missing = true, known = false } = findHeader(sample, textField) ?? {};
  if (missing) {
    reading.warn(
      'it has no header row, so its fields are "column 1", "column 2" and so on. If it has, pass --header-rows.',
    );
    return { start: at, end: at, names: undefined };
  }
  const idsAt = sample
    .slice(at, at + 5)
    .findIndex(({ cells }) => cells.some((cell) => QUALTRICS_ID.test(cell)));
  let [start, end] = [at, at + 1 + Math.max(0, idsAt)];
  while (numberOf(start - 1) === numberOf(start) - 1 && isGroupRow(sample[start - 1], sample[start])) start--;
  while (continuesHeader(sample.slice(start, end), sample.slice(end))) end++;
  const names = namesOf(sample.slice(start, end));

  const labelled = labelledNumberColumns(sample.slice(end));
  const doubt = `row ${numberOf(end)} has words above columns of numbers or dates, so it may be part of the header`;
  const remedy = `Pass --header-rows ${numberOf(end)} if it is, or --header-rows ${numberOf(end) - 1} if it is a record.`;
  if (labelled > 1) throw usageError('input-field-ambiguous', `${reading.source}: ${doubt}.`, remedy);
  if (labelled === 1) reading.warn(`${doubt}. It was read as a record. ${remedy}`);
  const [only, ...others] = filled(names ?? []);
  if (!known && others.length === 0)
    reading.warn(
      `${JSON.stringify(only)} was taken as its header. If that is a record, pass --header-rows 0.`,
    );
  return { start, end, names };
}

/** Whether the row above a header names groups of its columns, or the columns that it leaves blank. */
function isGroupRow(above: GridRow | undefined, header: GridRow | undefined): boolean {
  if (above === undefined || header === undefined || filled(above.cells).length < 2) return false;
  const names = filled(header.cells);
  const completes = above.cells.some((cell, column) => cell.trim() !== '' && !header.cells[column]?.trim());
  const isSpaced = filled(above.cells).length < above.cells.findLastIndex((cell) => cell.trim() !== '') + 1;
  return (
    above.merges !== undefined ||
    (isLabels(above.cells) && completes) ||
    ((isSpaced || hasGroups(above.cells)) && new Set(names).size < names.length) ||
    repeatsNames(above.cells, header.cells)
  );
}

function continuesHeader(header: GridRow[], [row, ...rest]: GridRow[]): boolean {
  const last = header.at(-1);
  if (row === undefined || last === undefined || filled(row.cells).length === 0) return false;
  const { cells } = row;
  const merges = header.flatMap(({ merges = [] }) => merges);
  if (merges.some(({ bottom }) => bottom >= row.line)) return true;
  const isSplit = ({ left, right, bottom }: (typeof merges)[number]): boolean =>
    bottom === row.line - 1 && filled(cells.slice(left, right + 1)).length > 1;
  const isWords = !filled(cells).some(isNumeric);
  if (header.length > 1 && !merges.some(isSplit)) return false;
  if (repeatsNames(last.cells, cells)) return true;
  // A record has a value in a column where every other record has one.
  const lacksValue = last.cells.some(
    (name, column) =>
      name.trim() !== '' &&
      !cells[column]?.trim() &&
      rest.length > 0 &&
      (column === 0 || isNumberColumn(rest, column)) &&
      rest.every((other) => other.cells[column]?.trim() || filled(other.cells).length === 0),
  );
  if (lacksValue && cells.some((cell) => SURVEY_ANSWER.test(cell))) return true;
  const isUnderGroup = cells.some(
    (cell, column) =>
      cell.trim() !== '' && !last.cells[column]?.trim() && filled(last.cells.slice(0, column)).length > 0,
  );
  const isUnlikeRecords = lacksValue || labelledNumberColumns([row, ...rest]) > 0;
  if (merges.some(isSplit)) return isUnlikeRecords || (isWords && isLabels(cells));
  return (
    (isUnderGroup || hasGroups(last.cells)) &&
    isUnlikeRecords &&
    (isWords || (lacksValue && !cells[0]?.trim()))
  );
}

/** pandas writes a group's name above each of its columns. */
function hasGroups(cells: string[]): boolean {
  return cells.some((cell, column) => cell.trim() !== '' && cell === cells[column + 1]);
}

/** A row of questions or labels spells some of the names above it in its own way, as "Start Date" for "StartDate". */
function repeatsNames(names: string[], cells: string[]): boolean {
  const alike = names.filter(
    (name, column) => normalizeName(name) && normalizeName(name) === normalizeName(cells[column] ?? ''),
  );
  return alike.length > 1 && names.some((name, column) => name.trim() !== (cells[column] ?? '').trim());
}

function isNumberColumn(rows: GridRow[], column: number): boolean {
  const values = filled(rows.map(({ cells }) => cells[column] ?? ''));
  return values.length > 0 && values.every(isNumeric);
}

/** In how many columns of numbers the first row has words. Zero if it has a number or a blank, as a record may. */
function labelledNumberColumns([row, ...rest]: GridRow[]): number {
  const cells = row?.cells ?? [];
  if (rest.length < 2 || cells.some(isNumeric) || filled(cells).length < cells.length) return 0;
  return cells.filter((cell, column) => !NO_VALUE.test(cell) && isNumberColumn(rest, column)).length;
}

/**
 * A top row that names every column by itself gives the names. Otherwise it names groups, and a column takes
 * its lowest label, after those above it if it would not be told from another.
 */
function namesOf(header: GridRow[]): string[] | undefined {
  const width = Math.max(...header.map(({ cells }) => cells.length));
  const rows = header
    .map(({ cells }) => Array.from({ length: width }, (_, column) => cells[column]?.trim() ?? ''))
    // A title is no group.
    .filter((cells, at) => filled(cells).length > (at < header.length - 1 && width > 1 && cells[0] ? 1 : 0));
  const [top, ...lower] = rows;
  if (top === undefined || lower.length === 0) return top;
  const isComplete = top.every((name, column) => name !== '' || lower.every((cells) => cells[column] === ''));
  const isSurvey = lower.flat().some((cell) => SURVEY_ANSWER.test(cell));
  if (isComplete && !hasGroups(top) && !header.some(({ merges }) => merges)) return top;
  const paths = top.map((_, column) => {
    const labels = rows.map((cells, at) => {
      const isInGroup = rows.slice(at + 1).some((below) => below[column] !== '');
      return isInGroup ? (filled(cells.slice(0, column + 1)).at(-1) ?? '') : (cells[column] ?? '');
    });
    return [...new Set(filled(labels))].filter((label, at) => at === 0 || !SURVEY_ANSWER.test(label));
  });
  const lowest = paths.map((path) => path.at(-1) ?? '');
  return paths.map((path, column) => {
    const name = lowest[column] ?? '';
    return isSurvey || lowest.indexOf(name) !== lowest.lastIndexOf(name) ? path.join(' ') : name;
  });
}
