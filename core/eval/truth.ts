/** The right answers, as columns of the input give them. */
import { closest } from 'fastest-levenshtein';
import type { StepRow } from '../../schema/batch/record.js';
import type { Step } from '../../schema/batch/steps.js';
import type { Json } from '../../schema/json.js';
import type { StintError } from '../errors.js';
import { usageError } from '../errors.js';
import { isObject } from '../json.js';
import { lookUp } from '../steps/rows.js';
import { pathsIn } from '../templates/paths.js';
import { asText, compilePrompt, snakeCase, variablesOf } from '../templates/template.js';
import type { Shape } from './values.js';
import { fieldsOf, fromCell } from './values.js';

/** The right answer, or some of its fields. `WRONG`: a person has said only that the answer is not right. */
export type Truth = Json | typeof WRONG;
export const WRONG = Symbol('wrong');

/** That one answer is wrong says nothing of a different one, and leaving such rows out would flatter the score. */
export function truthNeeded({ id, index }: StepRow): StintError {
  return usageError(
    'bad-sheet',
    `The row ${id ?? index} is marked wrong with nothing under \`truth\`, so a different answer to it cannot be scored.`,
    'Fill in `truth` wherever `correct` says no, or write a new sheet for these answers.',
  );
}

export interface TruthSource {
  /** Undefined for a row that has none. */
  of(row: StepRow & { fingerprint: string; answer: Json }): Truth | undefined;
  /** Called after the last row. Throws if the scores would mislead, and returns any warnings. */
  finish(): string[];
}

interface Column {
  name: string;
  field: string | undefined;
  /** The variables that have held the column's value in every row so far. Unset until a row has a value. */
  aliases?: string[];
}

/** `plans`: for each job, the step that is scored and those before it. */
export function columnTruth(specs: readonly string[], shape: Shape, plans: Step[][]): TruthSource {
  const fields = fieldsOf(shape);
  const columns = specs.map((spec) => columnOf(spec, fields));
  if (fields === null && columns.length > 1)
    throw usageError('bad-truth', 'The answer is one value, so it has one truth.', 'Name one column.');
  const names = new Set<string>();

  function read(column: Column, row: StepRow): Json | undefined {
    // Not the answers of earlier steps, one of which may have the column's name.
    const variables = variablesOf({ ...row, derived: undefined });
    if (names.size < 100) for (const name of Object.keys(row.fields)) names.add(name);
    const cell = lookUp(variables, column.name) ?? lookUp(variables, snakeCase(column.name));
    if (cell === undefined || asText(cell).trim() === '') return undefined;
    column.aliases = (column.aliases ?? Object.keys(variables)).filter(
      (name) => asText(variables[name]) === asText(cell),
    );
    return cell;
  }

  function fieldsIn({ name, field }: Column, cell: Json, shapes: Map<string, Shape>): [string, Json][] {
    const whole = field === undefined ? fromCell(cell, shape) : null;
    const only = field ?? (shapes.size === 1 ? [...shapes.keys()][0] : undefined);
    const given = isObject(whole) ? Object.entries(whole) : only === undefined ? [] : [[only, cell] as const];
    const known = given.filter(([each]) => shapes.has(each));
    if (known.length > 0)
      return known.map(([each, value]) => [each, fromCell(value, shapes.get(each) ?? {})]);
    throw usageError(
      'bad-truth',
      `The answer has several fields, and the column ${name} names none of them.`,
      `Say which it is the truth for, as in --truth ${[...shapes.keys()][0]}=${name}.`,
    );
  }

  return {
    of(row) {
      const cells = columns.flatMap((column) => {
        const cell = read(column, row);
        return cell === undefined ? [] : [{ column, cell }];
      });
      if (cells[0] === undefined) return undefined;
      if (fields === null) return fromCell(cells[0].cell, shape);
      return Object.fromEntries(cells.flatMap(({ column, cell }) => fieldsIn(column, cell, fields)));
    },
    finish() {
      for (const { name, aliases } of columns) {
        if (aliases === undefined) throw noColumn(name, [...names]);
        for (const steps of plans) requireUnseen(name, aliases, steps);
      }
      return [];
    },
  };
}

function columnOf(spec: string, fields: Map<string, Shape> | null): Column {
  const named = (name: string): string | undefined =>
    [...(fields?.keys() ?? [])].find((field) => snakeCase(field) === snakeCase(name));
  const [, field, name] = (fields && /^([^=]+)=(.+)$/.exec(spec)) ?? [];
  if (field === undefined || name === undefined) return { name: spec, field: named(spec) };
  if (named(field) !== undefined) return { name, field: named(field) };
  const remedy = `Use one of: ${[...(fields?.keys() ?? [])].join(', ')}.`;
  throw usageError('bad-truth', `The answer has no field ${field}.`, remedy);
}

function noColumn(name: string, known: string[]): StintError {
  const others = known.filter((each) => each !== name);
  const hint = others.length === 0 ? '' : `Did you mean ${closest(name, others)}? `;
  return usageError(
    'bad-truth',
    `No finished row has a value in a column named ${name}.`,
    `${hint}With no such column, --sample N --out review.xlsx writes a sheet to fill in.`,
  );
}

function requireUnseen(column: string, aliases: string[], steps: Step[]): void {
  const own = column.split('.').map(snakeCase);
  const shows = (path: string[]): boolean => {
    const rest = path[0] === 'fields' ? path.slice(1) : path;
    return (
      aliases.includes(rest[0] ?? '') ||
      rest.every((name, at) => at >= own.length || snakeCase(name) === own[at])
    );
  };
  const isAnswer = ([head]: string[], at: number): boolean =>
    steps.slice(0, at).some(({ name }) => name === head);
  const leak = steps.find(
    ({ brief: { prompt }, isInput }, at) =>
      !isInput &&
      (pathsIn(prompt).some((path) => !isAnswer(path, at) && shows(path)) ||
        (aliases.includes('text') && compilePrompt(prompt).readsText)),
  );
  if (leak === undefined) return;
  throw usageError(
    'truth-was-shown',
    `The prompt${leak.name ? ` of the step ${leak.name}` : ''} shows the model the column ${column}, so a score against it would mean nothing.`,
    'Leave the column out of the prompt and out of --text-field, and run the job again.',
  );
}
