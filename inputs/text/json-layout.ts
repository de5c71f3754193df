import { usageError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { LIMITS } from '../limits.js';
import type { Reading } from '../reading.js';
import { isTextName, listed, normalizeName } from '../tables/columns.js';
import { parseOrUndefined } from './json.js';
import { splitJson } from './json-split.js';
import { isFence, type Line, splitLines } from './lines.js';

/** Where a JSON file keeps its entries. */
export type JsonLayout =
  | { kind: 'lines' }
  /** The items of an array, or values that follow one another over any number of lines. */
  | { kind: 'values' }
  /** One object, which is the only entry. */
  | { kind: 'object' }
  | { kind: 'wrapped'; path: string[] };

/** What one pass shows of a file that opens with an object. */
interface Outline {
  keys: Set<string>;
  /** The keys that hold a string. */
  strings: string[];
  arrays: { path: string[]; fields: string[] | null }[];
  /** Whether another top-level value comes after it. */
  followed: boolean;
}

const WRAPPER_DEPTH = 3;
const ARRAY_NAMES = [
  'data',
  'records',
  'items',
  'results',
  'rows',
  'messages',
  'conversations',
  'value',
  'hits',
];

/** Whether the start of a file is JSON objects a line at a time, allowing for some bad lines. */
export function looksLikeJsonLines(head: string): boolean {
  const lines = head.split(/[\r\n]+/, 50).filter((line) => line.trim() !== '' && !isFence(line));
  const objects = lines.filter((line) => line.startsWith('{') && isObject(parseOrUndefined(line)));
  if (lines.length < 2 || objects.length === 0 || /^\[\s*($|\{)/.test(lines[0] ?? '')) return false;
  return objects[0] === lines[0] || objects.length * 2 >= lines.length;
}

export async function outlineOf(text: AsyncIterable<string>, reading: Reading): Promise<Outline> {
  const outline: Outline = { keys: new Set(), strings: [], arrays: [], followed: false };
  const enter = (path: string[]): boolean => {
    if (path[0] !== undefined) outline.keys.add(path[0]);
    return path.length <= WRAPPER_DEPTH;
  };
  let array: string[] | undefined;
  for await (const pieces of splitJson(text, reading, { enter, limit: LIMITS.entrySize, truncated() {} })) {
    for (const { path, item, text, document } of pieces) {
      if (document > 0) return { ...outline, followed: true };
      if (path[0] !== undefined) outline.keys.add(path[0]);
      if (!item && path.length === 1 && text.startsWith('"')) outline.strings.push(path[0] ?? '');
      if (!item || path === array || !/^["{[]/.test(text)) continue;
      array = path;
      const first = parseOrUndefined(text);
      outline.arrays.push({ path, fields: text.startsWith('{') ? Object.keys(first ?? {}) : null });
    }
  }
  return outline;
}

export function hasWrapperName({ path }: { path: string[] }): boolean {
  return ARRAY_NAMES.includes(normalizeName(path.at(-1) ?? ''));
}

/** Decides between an object that is a record and one that wraps the records. */
export function layoutOfObject({ keys, strings, arrays }: Outline, reading: Reading): JsonLayout {
  const { textField, sheet } = reading.options;
  const nameOf = ({ path }: { path: string[] }): string => path.join('.');
  const named = arrays.find((array) => nameOf(array) === sheet);
  if (named) return { kind: 'wrapped', path: named.path };
  const [step = '', ...deeper] = textField?.split('.') ?? ['text'];
  if (deeper.length > 0 && keys.has(step)) return { kind: 'object' };
  const isWanted = (name: string): boolean =>
    [step, textField ?? step].map(normalizeName).includes(normalizeName(name));
  const holdsWanted = (array: Outline['arrays'][number]): boolean => array.fields?.some(isWanted) ?? false;

  if (strings.some(isWanted) && !arrays.some((array) => holdsWanted(array) && hasWrapperName(array))) {
    return { kind: 'object' };
  }
  let candidates = arrays.filter((array) => array.fields !== null);
  const holdsText = (array: Outline['arrays'][number]): boolean => array.fields?.some(isTextName) ?? false;
  if (strings.some(isTextName) && !arrays.some((array) => holdsText(array) || hasWrapperName(array))) {
    return { kind: 'object' };
  }
  // Beside other text, an array of strings is more likely a record's tags than the records.
  if (candidates.length === 0) candidates = strings.length > 0 ? arrays.filter(hasWrapperName) : arrays;
  for (const test of [holdsWanted, holdsText, hasWrapperName]) {
    if (candidates.some(test)) candidates = candidates.filter(test);
  }
  const [chosen] = candidates;
  if (chosen === undefined) return { kind: 'object' };
  if (candidates.length > 1) {
    throw usageError(
      'input-field-ambiguous',
      `${reading.source} has several arrays that could hold the records: ${listed(candidates.map(nameOf))}.`,
      'Name the one to read with --sheet.',
    );
  }
  if (strings.some(isTextName)) {
    reading.warn(
      `read the array "${nameOf(chosen)}", not the outer object's ${listed(strings.filter(isTextName))}.`,
    );
  }
  const others = arrays.filter((array) => array !== chosen && array.fields !== null);
  if (others.length > 0) {
    reading.warn(
      `read the array "${nameOf(chosen)}", not ${listed(others.map(nameOf))}. Choose with --sheet.`,
    );
  }
  return { kind: 'wrapped', path: chosen.path };
}

/** Each entry's text, unparsed. */
export async function* jsonEntries(
  text: AsyncIterable<string>,
  reading: Reading,
  { layout, limit }: { layout: JsonLayout; limit: number },
): AsyncGenerator<Line[]> {
  if (layout.kind === 'lines') {
    yield* splitLines(text, reading, { limit, loneCr: false });
    return;
  }
  const target = layout.kind === 'wrapped' ? layout.path : [];
  const leadsToTarget = (path: string[]): boolean => path.every((key, depth) => key === target[depth]);
  const pieces = splitJson(text, reading, {
    // Arrays beside the target are split too, so that their size does not count as one entry's.
    enter: (path, array) => array || (path.length < target.length && leadsToTarget(path)),
    limit,
    truncated: (line) =>
      reading.badRow(
        line,
        'the JSON never closes, so the file is cut short or lacks a quote or bracket',
        'Download or save it again',
      ),
  });
  for await (const batch of pieces) {
    yield batch.filter(({ path }) => path.length === target.length && leadsToTarget(path));
  }
}
