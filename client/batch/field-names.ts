/** Catches a field that a job names and no record has, or names in a way that would be sent as typed. */
import { closest } from 'fastest-levenshtein';
import { type StintError, usageError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import type { ColumnUse } from '../../core/steps/scope.js';
import { ANY, COMPUTED, pathsIn, written } from '../../core/templates/paths.js';
import { asText, RAW_BLOCK, snakeCase, type Variables, variablesOf } from '../../core/templates/template.js';
import type { InputRecord } from '../../schema/batch/record.js';
import type { Json } from '../../schema/json.js';

const MOST_LISTED = 30;

/** A path that the prompt reads, with the most of it that a record has had, and the names that were there. */
interface Reference {
  /** Who uses it, and how it is written there. */
  user: string;
  write(path: string[]): string;
  /** The names that the user has beside the columns. */
  others: string[];
  path: string[];
  reached: number;
  names: Set<string>;
}

/** Passes the records on, and throws a usage error by the end if the job's wording does not fit them. */
export async function* withKnownFields(
  records: AsyncIterable<InputRecord>,
  uses: ColumnUse[],
  groupBy: string | undefined,
): AsyncGenerator<InputRecord> {
  let missing = uses.flatMap(referencesOf);
  const unfilled = uses.flatMap(({ wording: { prompt = '', brief = '', rules = [] } }) => {
    const shown = pathsIn(prompt).flat().map(snakeCase);
    return [
      ...unfilledNames(prompt.replace(RAW_BLOCK, '').replace(/\{\{.*?\}\}|\{%.*?%\}/gs, ''), true),
      // Where the prompt shows the model a column, the brief may well refer to it in braces.
      ...unfilledNames([brief, ...rules].join('\n'), false).filter(
        ({ name }) => !shown.includes(snakeCase(name)),
      ),
    ];
  });
  let ungrouped = groupBy;
  const columns = new Set<string>();

  for await (const record of records) {
    if (missing.length > 0 || unfilled.length > 0 || ungrouped !== undefined) {
      const variables = variablesOf(record);
      const own = ['text', ...Object.keys(record.fields).map(snakeCase)];
      const column = unfilled.find(({ name }) => own.includes(snakeCase(name.replace(/[.[].*/, ''))));
      if (column !== undefined) throw column.error();
      if (columns.size < MOST_LISTED) for (const name of own) columns.add(name);
      missing = missing.filter(
        (reference) => !(reference.path.join('.') in variables) && !follow(reference, variables, 0),
      );
      if (ungrouped !== undefined && asText(variables[ungrouped]).trim() !== '') ungrouped = undefined;
    }
    yield record;
  }

  const known = [...new Set([...columns, 'id', 'source', 'conversation', 'role', 'time'])].filter(Boolean);
  // Lists that were all empty say nothing of the names in their elements.
  const [first] = missing.filter(({ path, reached }) => path[reached] !== ANY);
  if (first !== undefined) throw unknownField(first, known);
  if (ungrouped !== undefined) {
    const message = `--group-by names "${ungrouped}", for which no record has a value.`;
    throw usageError('unknown-variable', message, `Use one of: ${known.join(', ')}.`);
  }
}

function referencesOf({ step, wording, paths, others }: ColumnUse): Reference[] {
  const unread = { others, reached: 0 };
  const user = step === undefined ? 'The prompt' : `The prompt of the step ${step}`;
  return [
    ...pathsIn(wording.prompt ?? '')
      .filter(([head = '']) => !others.includes(head))
      .map((path) => ({ ...unread, user, write: written, path, names: new Set<string>() })),
    ...paths.map((path) => ({
      ...unread,
      user: `The step ${step}`,
      write: (steps: string[]) => steps.join('.'),
      path: path.split('.'),
      names: new Set<string>(),
    })),
  ];
}

/** Whether the value has the rest of the path. If not, notes how far it got. */
function follow(reference: Reference, value: Json | Variables | undefined, at: number): boolean {
  const step = reference.path[at];
  if (step === undefined) return true;
  if (isObject(value) && Object.hasOwn(value, step)) return follow(reference, value[step], at + 1);
  if (step === ANY && isObject(value)) return true;
  if (Array.isArray(value) && (step === 'first' || step === 'last'))
    return value.length === 0 || follow(reference, value.at(step === 'first' ? 0 : -1), at + 1);
  if (COMPUTED.includes(step) && at > 0 && value !== null) return true;
  if (step === ANY && Array.isArray(value) && value.some((item) => follow(reference, item, at + 1)))
    return true;
  if (at > reference.reached) Object.assign(reference, { reached: at, names: new Set() });
  if (at === reference.reached && isObject(value) && reference.names.size < 1000)
    for (const name of Object.keys(value)) reference.names.add(name);
  return false;
}

function unknownField({ user, write, others, path, reached, names }: Reference, known: string[]): StintError {
  const choices = reached === 0 ? [...others, ...known] : [...names];
  const message = `${user} uses ${write(path)}, which no record has.`;
  if (choices.length === 0)
    return usageError('unknown-variable', message, `${write(path.slice(0, reached))} has no fields.`);
  const nearest = [...path.slice(0, reached), closest(path[reached] ?? '', choices)];
  const remedy = `Did you mean ${write(nearest)}? Use one of: ${choices.slice(0, MOST_LISTED).join(', ')}.`;
  return usageError('unknown-variable', message, remedy);
}

/** What looks like a place for a value and is none: Python's `{name}`, or `{{ name }}` outside the prompt. */
function unfilledNames(plain: string, isPrompt: boolean): { name: string; error(): StintError }[] {
  return Array.from(
    plain.matchAll(/\{\{?\s*([^{}:!\n]+?)(?:[:!][^\s{}]*)?\s*\}\}?/g),
    ([typed, name = '']) => ({
      name,
      error(): StintError {
        const message = `The ${isPrompt ? 'prompt' : 'brief or a rule'} has ${typed}, which would be sent as typed.`;
        const field = written(
          name
            .split(/[.[\]]+/)
            .filter(Boolean)
            .map(snakeCase),
        );
        const remedy = !isPrompt
          ? `Only \`prompt\` is a template. Write ${field} there, or name the column without braces.`
          : `Write ${field} for the record's value, or {% raw %}${typed}{% endraw %} to send the braces.`;
        return usageError('bad-prompt', message, remedy);
      },
    }),
  ).filter(({ name }) => !/^["']/.test(name));
}
