/** What each step can name, as far as the job file tells. */
import { closest } from 'fastest-levenshtein';
import type { Brief } from '../../schema/batch/brief.js';
import type { Options, StepOptions } from '../../schema/jobs/options.js';
import type { Json } from '../../schema/json.js';
import type { StintError } from '../errors.js';
import { usageError } from '../errors.js';
import { isObject } from '../json.js';
import { ANY, pathsIn } from '../templates/paths.js';
import { asText, compilePrompt, snakeCase } from '../templates/template.js';
import { discoverCount } from './labels.js';

/** What one step reads of the input's columns. */
export interface ColumnUse {
  step?: string;
  wording: Pick<Options, 'prompt' | 'brief' | 'rules'>;
  /** Named by `where`, `each` or `by`. */
  paths: string[];
  /** The names that are not columns in this step. */
  others: string[];
}

/** A JSON Schema, or `{}` for a value of which nothing is known. */
type Shape = Record<string, Json>;

const NUMBER = { type: 'number' };

export class Scope {
  readonly columns: ColumnUse[] = [];
  /** By name: `item`, and the answers of earlier steps. */
  #shapes = new Map<string, Shape>();
  /** After `by` a row is a group, which has no columns. */
  #hasColumns = true;
  #last: string | undefined;
  #paths: string[] = [];

  /** Checks a step's `each`, `where` and `by`, and brings `item` into scope. */
  enter({ name, each, where = {}, by }: StepOptions): void {
    this.#paths = [];
    const shapeAt = (key: string, path: string): Shape => {
      const shape = this.#resolve(
        `\`${key}\` of the step ${name}`,
        this.#shapes.has(path) ? [path] : path.split('.'),
      );
      if (shape === null) this.#paths.push(path);
      return shape ?? {};
    };
    if (each !== undefined) {
      const list = shapeAt('each', each);
      if (list.type !== undefined && ![list.type].flat().includes('array'))
        throw badStep(
          `\`each\` of the step ${name} names ${each}, which is not a list.`,
          "Name a list in an earlier step's schema, or a column.",
        );
      this.#shapes.set('item', isObject(list.items) ? list.items : {});
    }
    for (const [path, wanted] of Object.entries(where))
      requireValues(name, path, [wanted].flat(), shapeAt('where', path));
    if (by !== undefined && by !== 'all' && ['array', 'object'].includes(String(shapeAt('by', by).type)))
      throw badStep(
        `\`by\` of the step ${name} names ${by}, which is not a single value.`,
        'Name one of its fields. For a list, use `each`, and `by: item`.',
      );
  }

  /** What a step is about, unless its prompt says: the item, a group's last answer, or the record's text. */
  subject({ by }: StepOptions): string {
    if (this.#shapes.has('item') && by !== 'item') return 'item';
    return this.#hasColumns ? 'text' : (this.#last ?? 'text');
  }

  /** Checks the paths that a step's prompt reads. */
  check({ name, by }: StepOptions, brief: Brief): void {
    const { dataNames } = compilePrompt(brief.prompt);
    const own = by === undefined ? [] : ['key'];
    for (const path of pathsIn(brief.prompt))
      if (!own.includes(path[0] ?? '')) this.#resolve(`The prompt of the step ${name}`, path);
    if (by !== undefined && dataNames.every((shown) => shown === 'key' || shown === snakeCase(by)))
      throw badStep(
        `The prompt of the step ${name} shows nothing of the group's members.`,
        'Name what to show of each, such as {{ item }} or {{ text }}.',
      );
    if (!this.#hasColumns) return;
    const wording = {
      prompt: [brief.prompt, brief.retrieve?.query].filter(Boolean).join('\n'),
      brief: brief.text,
      rules: brief.rules,
    };
    this.columns.push({ step: name, wording, paths: this.#paths, others: [...this.#shapes.keys(), ...own] });
  }

  /** Brings the step's answer into scope. */
  leave({ name, by, labels }: StepOptions, brief: Brief): void {
    if (by !== undefined) {
      const key = this.#shapes.get(by) ?? {};
      this.#shapes = new Map([
        ['key', key],
        ['count', NUMBER],
        ['failed', NUMBER],
      ]);
      if (!/^(all|item)$|\./.test(by)) this.#shapes.set(by, key);
      this.#hasColumns = false;
    }
    const isListed = brief.labels !== null && discoverCount(labels) === undefined;
    this.#shapes.set(name, brief.schema ?? { type: 'string', ...(isListed && { enum: brief.labels }) });
    this.#last = name;
  }

  /** Null for a path into the record's columns, which only the records can confirm. */
  #resolve(who: string, path: string[]): Shape | null {
    const [head = ''] = path;
    let shape = this.#shapes.get(head);
    if (shape === undefined && this.#hasColumns) return null;
    if (shape === undefined)
      throw unknown(
        who,
        path,
        0,
        [...this.#shapes.keys()],
        ' After `by`, a row is a group, and has no columns.',
      );
    for (const [at, name] of path.entries()) {
      if (at === 0) continue;
      const properties: Json | undefined = shape.properties;
      const isElement: boolean = shape.type === 'array' && (/^(\d+|first|last)$/.test(name) || name === ANY);
      const next: Json | undefined = isElement
        ? (shape.items ?? {})
        : isObject(properties)
          ? properties[name]
          : undefined;
      // Past a reference, a union or an open object, the schema no longer says which fields there are.
      const isOpen = !isObject(properties) && (typeof shape.type !== 'string' || shape.type === 'object');
      if (next === undefined && (isOpen || name === 'size' || name === ANY)) return {};
      if (next === undefined)
        throw unknown(who, path, at, Object.keys(isObject(properties) ? properties : {}), '');
      shape = isObject(next) ? next : {};
    }
    return shape;
  }
}

function requireValues(step: string, path: string, wanted: Json[], shape: Shape): void {
  const own = isObject(shape.items) ? shape.items : shape;
  const allowed = (own.type === 'boolean' ? [true, false] : Array.isArray(own.enum) ? own.enum : null)?.map(
    asText,
  );
  const wrong = wanted.find(
    (value) => value !== null && allowed?.every((each) => each.toLowerCase() !== asText(value).toLowerCase()),
  );
  if (allowed === undefined || wrong === undefined) return;
  throw badStep(
    `\`where\` of the step ${step} wants ${path} to be ${JSON.stringify(wrong)}, which it never is.`,
    `Did you mean ${closest(asText(wrong), allowed)}? Use one of: ${allowed.join(', ')}.`,
  );
}

function unknown(who: string, path: string[], at: number, choices: string[], note: string): StintError {
  const remedy =
    choices.length === 0
      ? `${path.slice(0, at).join('.')} has no fields.`
      : `Did you mean ${[...path.slice(0, at), closest(path[at] ?? '', choices)].join('.')}? Use one of: ${choices.join(', ')}.`;
  return usageError('unknown-variable', `${who} uses ${path.join('.')}, which no row has.${note}`, remedy);
}

function badStep(message: string, remedy: string): StintError {
  return usageError('bad-steps', message, remedy);
}
