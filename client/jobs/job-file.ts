import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type Document, isCollection, isNode, isPair, isScalar, LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';
import { codeOf, messageOf, StintError, usageError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { parseLabels } from '../../core/steps/labels.js';
import { decodeText } from '../../core/text/decode.js';
import { jobFileSchema } from '../../schema/batch/job-file.js';
import { limitsSchema } from '../../schema/jobs/limits.js';
import { askingSchema, type Options, readingSchema, stepSchema } from '../../schema/jobs/options.js';
import { canonical } from './folders.js';

export interface JobFile {
  /** Empty for an agent job that a program defines. */
  path: string;
  options: Options;
}

/** `@FILE` names a file of labels, relative to `folder`. Any other value is left as it is. */
export function labelsFrom(given: unknown, folder: string): unknown {
  if (typeof given !== 'string' || !given.startsWith('@')) return given;
  return readLabels(resolve(folder, given.slice(1)));
}

export function readLabels(path: string): Record<string, string> {
  return parseLabels(readText(path, 'labels file'), path);
}

export function readJobFile(path: string): JobFile {
  const withLabels = (keys: unknown): unknown =>
    isObject(keys) && 'labels' in keys ? { ...keys, labels: labelsFrom(keys.labels, dirname(path)) } : keys;
  const withAllLabels = (keys: unknown): unknown =>
    withLabels(
      isObject(keys) && Array.isArray(keys.steps) ? { ...keys, steps: keys.steps.map(withLabels) } : keys,
    );
  const file = parseJobFile(path, {
    schema: z.preprocess(withAllLabels, jobFileSchema),
    homes: { '': askingSchema, 'input.': readingSchema, 'limits.': limitsSchema, 'steps[].': stepSchema },
    remedy: 'docs/job-files.md lists the keys, and docs/job.schema.json checks them in an editor.',
  });
  const { $schema: _editor, kind: _kind, input, limits, ...asking } = file;
  for (const step of asking.steps ?? []) if (step.agent) step.agent = withIndexPath(step.agent, path);
  return { path: resolve(path), options: { ...asking, ...input, ...limits } };
}

const QUOTE_IT = ' (put it in quotes)';

/** Where keys belong, by the prefix of their paths. */
type Homes = Record<string, { shape: object }>;

interface Form<T> {
  schema: z.ZodType<T>;
  homes: Homes;
  remedy: string;
}

/** Checks what a program gives in place of a job file. Errors name the key. */
export function parseGiven<T>(given: unknown, form: Form<T>): T {
  const { data, error } = form.schema.safeParse(given);
  if (error === undefined) return data;
  const problems = error.issues
    .flatMap((issue) => problemsOf(issue, form.homes))
    .map(({ keys, problem }) => `${keys.join('.') || 'the options'}: ${problem.replace(QUOTE_IT, '')}`);
  throw usageError('bad-options', problems.join('\n'), form.remedy);
}

/** Reads a job file in YAML or JSON. Errors name the line and the key. */
export function parseJobFile<T>(path: string, form: Form<T>): T {
  const lines = new LineCounter();
  const document = parseDocument(readText(path), { lineCounter: lines, prettyErrors: false });
  const at = (offset: number): string => `${path}, line ${lines.linePos(offset).line}`;
  const [syntax] = document.errors;
  if (syntax !== undefined) {
    throw usageError(
      'bad-job-file',
      `${at(syntax.pos[0])}: ${syntax.message}`,
      'Correct it. In YAML, quote a value that holds ": " or starts with "{".',
    );
  }

  const { data, error } = form.schema.safeParse(contentOf(document, path));
  if (error !== undefined) {
    const problems = error.issues
      .flatMap((issue) => problemsOf(issue, form.homes))
      .map(({ keys, problem }) => {
        return `${at(offsetOf(document, keys))}: ${keys.join('.') || 'the file'}: ${problem}`;
      });
    throw usageError('bad-job-file', problems.join('\n'), form.remedy);
  }
  return data;
}

function readText(path: string, what = 'job file'): string {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    if (error instanceof StintError)
      throw usageError('bad-job-file', `${path}: ${error.message}`, error.remedy);
    const cause = codeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error);
    throw usageError('bad-job-file', `Cannot read the ${what} ${path}: ${cause}.`, 'Check its path.');
  }
}

function contentOf(document: Document, path: string): unknown {
  try {
    return document.toJS();
  } catch (error) {
    throw usageError(
      'bad-job-file',
      `${path}: ${messageOf(error)}`,
      'Correct it. In YAML, quote a value that starts with "*".',
    );
  }
}

function problemsOf(issue: z.core.$ZodIssue, homes: Homes): { keys: PropertyKey[]; problem: string }[] {
  if (issue.code === 'invalid_union' && issue.errors.length > 0) {
    // Of the forms that a value may take, the one that was meant is of its type, and has the least wrong with it.
    const distance = (issues: z.core.$ZodIssue[]): number =>
      issues.some(({ code, path }) => code === 'invalid_type' && path.length === 0) ? 1000 : issues.length;
    const [nearest = []] = issue.errors.toSorted((a, b) => distance(a) - distance(b));
    return nearest.flatMap((inner) => problemsOf({ ...inner, path: [...issue.path, ...inner.path] }, homes));
  }
  if (issue.code !== 'unrecognized_keys') {
    const isUnquoted = issue.code === 'invalid_type' && issue.expected === 'string';
    return [{ keys: issue.path, problem: `${issue.message}${isUnquoted ? QUOTE_IT : ''}` }];
  }
  return issue.keys.map((key) => ({
    keys: [...issue.path, key],
    problem: `unknown key${hintFor(key, homes)}`,
  }));
}

/** Where a key that is misplaced, or spelt in another style, belongs. */
function hintFor(key: string, homes: Homes): string {
  const fold = (name: string): string => name.toLowerCase().replace(/[-_]|s$/g, '');
  const wanted = fold(
    { template: 'prompt', system: 'brief', output: 'schema', outputSchema: 'schema' }[key] ?? key,
  );
  const [match] = Object.entries(homes).flatMap(([prefix, { shape }]) =>
    Object.keys(shape)
      .filter((name) => fold(name) === wanted)
      .map((name) => prefix + name),
  );
  return match === undefined ? '' : `; did you mean ${match}?`;
}

/** Where the deepest part of a path that exists is written. */
function offsetOf(document: Document, keys: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of keys) {
    if (!isCollection(node)) break;
    const items: unknown[] = node.items;
    const item = items.find((each, at) =>
      isPair(each) ? isScalar(each.key) && String(each.key.value) === key : at === key,
    );
    const written = isPair(item) ? item.key : item;
    if (isNode(written)) offset = written.range?.[0] ?? offset;
    node = isPair(item) ? item.value : item;
  }
  return offset;
}

/** An agent's `index` may be a folder, from the job file's own. A worker needs its whole path. */
export function withIndexPath<Keys extends { index?: string }>(keys: Keys, jobFile: string): Keys {
  const folder = keys.index && resolve(dirname(jobFile), keys.index);
  return folder && existsSync(folder) ? { ...keys, index: canonical(folder) } : keys;
}
