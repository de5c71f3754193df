/**
 * The review sheet: a sample of rows for a person to mark. Its `row` column holds each row's fingerprint and a hash
 * of the answer shown, so that it can be sorted, filtered, or read against a later revision.
 */

import { existsSync } from 'node:fs';
import { Readable } from 'node:stream';
import type { StintError } from '../../core/errors.js';
import { usageError } from '../../core/errors.js';
import type { Truth, TruthSource } from '../../core/eval/truth.js';
import { truthNeeded, WRONG } from '../../core/eval/truth.js';
import type { Shape } from '../../core/eval/values.js';
import { choicesOf, fieldsOf, fromCell, isSame, shapeOf, yesOrNo } from '../../core/eval/values.js';
import { sha256 } from '../../core/hash.js';
import { isObject } from '../../core/json.js';
import { questionMaker } from '../../core/templates/question.js';
import { asText, shownText } from '../../core/templates/template.js';
import { clip } from '../../core/text/clip.js';
import { counted } from '../../core/text/counts.js';
import { oneLine } from '../../core/text/markdown.js';
import { inSnapshot } from '../../db/batch/export.js';
import { readInputs } from '../../inputs/index.js';
import type { Json } from '../../schema/json.js';
import { formatOf } from '../export/format.js';
import { outputPath, writeTable } from '../export/index.js';
import type { Table } from '../export/table.js';
import { cellText, isFormula } from '../export/table.js';
import type { Session } from '../session.js';
import type { AnsweredRow } from './rows.js';
import { answeredRows, answersOf, subjectOf } from './rows.js';

interface SheetOrder {
  size: number;
  seed?: number;
  to: string;
  step?: string;
  revision?: number;
}

function answerHash(answer: Json): string {
  return sha256(JSON.stringify(answer)).toString('hex', 0, 4);
}

/** `answer` and `truth`, or one of each for every field of a JSON answer. */
function columnsFor(name: 'answer' | 'truth', shape: Shape): string[] {
  const fields = fieldsOf(shape);
  return fields === null ? [name] : [...fields.keys()].map((field) => `${name}.${field}`);
}

/** Takes the rows with the lowest seeded hashes, so a larger sample holds the smaller one. */
export async function writeSheet(
  session: Session,
  jobId: string,
  order: SheetOrder,
): Promise<{ file: string; rows: number; warnings: string[] }> {
  const { size, seed = 0 } = order;
  const format = formatOf(undefined, order.to);
  if (format !== 'csv' && format !== 'xlsx')
    throw usageError(
      'bad-format',
      'A review sheet is a spreadsheet.',
      'Give --out a name that ends in .xlsx or .csv.',
    );
  const file = await outputPath(session, order.to);
  if (existsSync(file))
    throw usageError(
      'out-exists',
      `${file} exists, and may hold someone's marks.`,
      'Name another file with --out, or remove it.',
    );
  return inSnapshot(session.ledger, async (db) => {
    const answers = await answersOf(db, jobId, order);
    const shape = shapeOf(answers.pass.brief);
    const fields = fieldsOf(shape);
    const makeQuestion = questionMaker(answers.pass.brief);
    let kept: { rank: string; row: AnsweredRow }[] = [];
    const lowest = (): typeof kept => kept.sort((a, b) => (a.rank < b.rank ? -1 : 1)).slice(0, size);
    for await (const row of answeredRows(db, answers)) {
      kept.push({ rank: sha256(String(seed), row.fingerprint).toString('hex'), row });
      if (kept.length > 2 * size + 1000) kept = lowest();
    }
    const truths = columnsFor('truth', shape);
    const rows = lowest().map(({ row }): Json[] => {
      const { fingerprint, id, answer, hasFailed } = row;
      const shown =
        fields === null
          ? [answer]
          : [...fields.keys()].map((field) => (isObject(answer) ? (answer[field] ?? null) : null));
      const input = hasFailed ? subjectOf(row) : shownText(makeQuestion(row).question);
      return [id, input, ...shown, null, ...truths.map(() => null), `${fingerprint}-${answerHash(answer)}`];
    });
    const names = ['id', 'input', ...columnsFor('answer', shape), 'correct', ...truths, 'row'];
    const table: Table = {
      columns: names.map((name, at) => ({
        name,
        numeric: false,
        longest: rows.reduce((most, row) => Math.max(most, cellText(row[at]).length), 12),
      })),
      rowCount: rows.length,
      pages: Readable.from([rows]),
    };
    return { file, rows: rows.length, warnings: await writeTable(table, { format, to: file }) };
  });
}

interface Mark {
  answerHash: string;
  isCorrect: boolean | undefined;
  cell(column: string): Json | undefined;
}

/** The rows that a person has marked, by fingerprint. */
export type Sheet = { file: string; marks: Map<string, Mark> };

export async function readSheet(file: string): Promise<Sheet> {
  const marks = new Map<string, Mark>();
  const fail = (problem: string, remedy: string): StintError =>
    usageError('bad-sheet', `${file}: ${problem}.`, remedy);
  const notASheet = (): StintError =>
    fail(
      'a row has no `row` value that Stint wrote',
      '`stint eval <job> --sample N --out review.xlsx` writes a sheet. Leave its `row` column as it is.',
    );
  for await (const { fields } of readInputs([file], { textOptional: true }).records) {
    const cells = new Map(Object.entries(fields).map(([name, value]) => [name.trim().toLowerCase(), value]));
    function cell(column: string): Json | undefined {
      const value = cells.get(column.toLowerCase());
      if (asText(value).trim() === '') return undefined;
      // The CSV writer guards a formula with an apostrophe.
      return typeof value === 'string' && value[0] === "'" && isFormula(value.slice(1))
        ? value.slice(1)
        : value;
    }
    if (!cells.has('row')) throw notASheet();
    const said = asText(cell('correct'));
    if (said === '' && ![...cells.keys()].some((name) => /^truth\b/.test(name) && cell(name) !== undefined))
      continue;
    const [, fingerprint, hash] = /^(r[0-9a-f.]+)-([0-9a-f]+)$/.exec(asText(cell('row')).trim()) ?? [];
    if (fingerprint === undefined || hash === undefined) throw notASheet();
    const where = `the row "${clip(oneLine(asText(cell('id') ?? cell('input'))), 40)}"`;
    if (said !== '' && yesOrNo(said) === undefined)
      throw fail(
        `${where} has "${said}" under \`correct\``,
        'Write yes or no there, and any right answer under `truth`.',
      );
    if (marks.has(fingerprint)) throw fail(`${where} is marked twice`, 'Keep one of them.');
    marks.set(fingerprint, { answerHash: hash, isCorrect: yesOrNo(said), cell });
  }
  if (marks.size > 0) return { file, marks };
  throw fail(
    'no row is marked',
    'Write yes or no under `correct`, or the right answer under `truth`. Edits to `answer` are not read.',
  );
}

/** A blank cell does not say whether its field was null or empty, so that is taken from the present answer. */
function withBlanks(cells: Json | undefined, present: Json): Json | undefined {
  if (!isObject(cells) || !isObject(present)) return cells;
  return {
    ...Object.fromEntries(Object.entries(present).filter(([, value]) => asText(value).trim() === '')),
    ...cells,
  };
}

export function sheetTruth({ file, marks }: Sheet, shape: Shape, purpose: 'score' | 'correct'): TruthSource {
  const fields = fieldsOf(shape);
  let found = 0;

  function valueIn(name: 'answer' | 'truth', { cell }: Mark): Json | undefined {
    const read = (column: string, own: Shape): Json[] => {
      const value = cell(column);
      return value === undefined ? [] : [fromCell(value, own)];
    };
    if (fields === null) return read(name, shape)[0];
    const given = [...fields].flatMap(([field, own]) =>
      read(`${name}.${field}`, own).map((value) => [field, value]),
    );
    return given.length === 0 ? undefined : Object.fromEntries(given);
  }

  return {
    of(row): Truth | undefined {
      const { fingerprint, answer } = row;
      const mark = marks.get(fingerprint);
      if (mark === undefined) return undefined;
      found++;
      // A spreadsheet may have changed the cell, so the ledger's copy of the answer is preferred.
      const isShown = mark.answerHash === answerHash(answer);
      const [shown, truth] = [
        isShown ? answer : withBlanks(valueIn('answer', mark), answer),
        valueIn('truth', mark),
      ];
      // The fields that a person left alone are right.
      if (truth !== undefined) return isObject(truth) && isObject(shown) ? { ...shown, ...truth } : truth;
      if (mark.isCorrect) return shown ?? undefined;
      const [other, ...more] = choicesOf(shape)?.filter((choice) => !isSame(choice, shown)) ?? [];
      if (other !== undefined && more.length === 0) return other;
      if (isShown || purpose === 'correct') return WRONG;
      throw truthNeeded(row);
    },
    finish() {
      const remedy = 'Name the job and the --step that the sheet was written for.';
      if (found === 0)
        throw usageError('bad-sheet', `None of the marked rows of ${file} is in this job.`, remedy);
      return found === marks.size
        ? []
        : [`Left out: ${counted(marks.size - found, 'marked row')} that the job no longer has.`];
    },
  };
}
