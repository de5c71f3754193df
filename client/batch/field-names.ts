/** Catches a field that a job names and no record has, or names in a way that would be sent as typed. */
import { closest } from 'fastest-levenshtein';
import { Liquid } from 'liquidjs';
import { type StintError, usageError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { asText, RAW_BLOCK, snakeCase, type Variables, variablesOf } from '../../core/templates/template.js';
import type { InputRecord } from '../../schema/batch/record.js';
import type { Options } from '../../schema/jobs/options.js';
import type { Json } from '../../schema/json.js';

/** The step of a path that stands for any element of a list. */
const ANY = '*';
/** Liquid computes these for any list or text. */
const COMPUTED = ['size', 'first', 'last'];
/** `for item in list` and `assign name = value`, and `list | map: "field"`. */
const ALIAS = /\{%-?\s*(?:for|assign)\s+(\w+)\s*(in(?=\s)|=)\s*([\w.]+)[^|%]*%\}/g;
const MAPPED = /(?:\{\{-?|=)\s*([\w.]+)\s*\|\s*map:\s*["']([\w.]+)["']/g;
const MOST_LISTED = 30;

/** A path that the prompt reads, with the most of it that a record has had, and the names that were there. */
interface Reference {
  path: string[];
  reached: number;
  names: Set<string>;
}

/** Passes the records on, and throws a usage error by the end if the job's wording does not fit them. */
export async function* withKnownFields(
  records: AsyncIterable<InputRecord>,
  { prompt = '', brief = '', rules = [], groupBy }: Options,
): AsyncGenerator<InputRecord> {
  let missing = pathsIn(prompt).map((path): Reference => ({ path, reached: 0, names: new Set() }));
  const shown = missing.flatMap(({ path }) => path.map(snakeCase));
  const unfilled = [
    ...unfilledNames(prompt.replace(RAW_BLOCK, '').replace(/\{\{.*?\}\}|\{%.*?%\}/gs, ''), true),
    // Where the prompt shows the model a column, the brief may well refer to it in braces.
    ...unfilledNames([brief, ...rules].join('\n'), false).filter(
      ({ name }) => !shown.includes(snakeCase(name)),
    ),
  ];
  let ungrouped = groupBy;
  const columns = new Set<string>();

  for await (const record of records) {
    if (missing.length > 0 || unfilled.length > 0 || ungrouped !== undefined) {
      const variables = variablesOf(record);
      const own = ['text', ...Object.keys(record.fields).map(snakeCase)];
      const column = unfilled.find(({ name }) => own.includes(snakeCase(name.replace(/[.[].*/, ''))));
      if (column !== undefined) throw column.error();
      if (columns.size < MOST_LISTED) for (const name of own) columns.add(name);
      missing = missing.filter((reference) => !follow(reference, variables, 0));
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

/** The paths into a record that a template reads, up to any step that is computed. */
function pathsIn(template: string): string[][] {
  const liquid = new Liquid({ templates: {} });
  const aliases = new Map<string, string[]>();
  const resolve = ([head = '', ...rest]: string[]): string[] => [...(aliases.get(head) ?? [head]), ...rest];
  for (const [, name = '', how, path = ''] of template.matchAll(ALIAS))
    aliases.set(name, [...resolve(path.split('.')), ...(how === 'in' ? [ANY] : [])]);
  const read = liquid.variableSegmentsSync(template, { partials: false }).map((path) => {
    const computed = path.findIndex(Array.isArray);
    const steps = computed === -1 ? path : path.slice(0, computed);
    return steps.map((step) => (typeof step === 'number' ? ANY : String(step)));
  });
  const mapped = Array.from(template.matchAll(MAPPED), ([, path = '', field = '']) => [
    ...path.split('.'),
    ANY,
    ...field.split('.'),
  ]);
  const globals = liquid.globalVariablesSync(template, { partials: false });
  return [...read, ...mapped].map(resolve).filter(([head = '']) => globals.includes(head));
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

function unknownField({ path, reached, names }: Reference, known: string[]): StintError {
  const choices = reached === 0 ? known : [...names];
  const message = `The prompt uses ${written(path)}, which no record has.`;
  if (choices.length === 0)
    return usageError('unknown-variable', message, `${written(path.slice(0, reached))} has no fields.`);
  const nearest = [...path.slice(0, reached), closest(path[reached] ?? '', choices)];
  const remedy = `Did you mean ${written(nearest)}? Use one of: ${choices.slice(0, MOST_LISTED).join(', ')}.`;
  return usageError('unknown-variable', message, remedy);
}

function written(path: string[]): string {
  const steps = path.map((step) =>
    step === ANY ? '[…]' : /^[\p{L}_][\p{L}\p{N}_-]*$/u.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`,
  );
  return `{{ ${steps.join('').replace(/^\./, '')} }}`;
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
