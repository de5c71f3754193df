import { isDeepStrictEqual } from 'node:util';
import { fieldOf, valueAt } from '../../../../core/agent/item-fields.js';
import { fieldsIn, outlineOf, sameName, sectionsIn } from '../../../../core/agent/markdown-outline.js';
import { clip } from '../../../../core/text/clip.js';
import type { Item } from '../../../../schema/agent/rules.js';
import { fillText } from '../item.js';
import { Refusal } from '../output/outcome.js';
import type { Outcome } from '../types.js';
import { type CheckContext, type CheckOf, outcomeOfProblems } from './check.js';
import { dataOf, textAt } from './documents.js';

const SHOWN = 200;

/** Every value that one entry gives for a name. Markdown may give several, and all of them must be right. */
type Fields = (name: string) => unknown[];

interface Document {
  entries: Fields[];
  isList: boolean;
  /** Its values are prose, in which a line may be broken anywhere. */
  wraps?: boolean;
}

function fieldsOf(record: unknown): Fields {
  return (name) => [valueAt(record, name)].filter((value) => value !== undefined);
}

async function documentAt(root: string, path: string): Promise<Document> {
  const text = await textAt(root, path);
  const data = dataOf(path, text);
  if (Array.isArray(data)) return { entries: data.map(fieldsOf), isList: true };
  if (data !== undefined) return { entries: [fieldsOf(data)], isList: false };
  const lines = outlineOf(text);
  const [written, sections] = [fieldsIn(lines), sectionsIn(lines)];
  const fields: Fields = (name) => {
    const named = (all: typeof written): string[] =>
      all.flatMap((field) => (sameName(field.name, name) ? [field.value] : []));
    return named(written).length > 0 ? named(written) : named(sections);
  };
  return { entries: [fields], isList: false, wraps: true };
}

function documentOfItem(item: Item | undefined): Document {
  const fields: Fields = (name) => [fieldOf(item, name)].filter((value) => value !== undefined);
  return { entries: [fields], isList: false, wraps: true };
}

/** Compares loosely: a text file cannot distinguish 12 from "12", and may put a value in quotes or backticks. */
function equal(a: unknown, b: unknown, wraps = false): boolean {
  function spellings(value: unknown): string[] {
    if (typeof value !== 'string') return [JSON.stringify(value)];
    const text = wraps
      ? value
          .split('\n')
          .map((line) => line.trim())
          .filter(Boolean)
          .join(' ')
      : value;
    return [text, text.replace(/^([`"'])(.*)\1$/s, '$2')];
  }
  return isDeepStrictEqual(a, b) || spellings(a).some((each) => spellings(b).includes(each));
}

/** A long value is shown from just before its first word that differs from the other's. */
function show(value: unknown, other?: unknown): string {
  const [own, others] = [value, other].map((each) =>
    (JSON.stringify(each) ?? 'nothing').split(/(?:\\n| )+/),
  ) as [string[], string[]];
  const from = own.findIndex((word, at) => word !== others[at]) - 3;
  const whole = JSON.stringify(value) ?? 'nothing';
  return clip(whole.length > SHOWN && from > 0 ? `…${own.slice(from).join(' ')}` : whole, SHOWN);
}

export async function checkCopied(
  check: CheckOf<'copied'>,
  { workspace, policy }: CheckContext,
): Promise<Outcome> {
  return outcomeOfProblems(await differencesIn(workspace.root, check, policy.item));
}

/** One message for each field that differs from its source. */
async function differencesIn(
  root: string,
  check: CheckOf<'copied'>,
  item: Item | undefined,
): Promise<string[]> {
  const path = fillText(check.copied, item);
  const origin = check.source === undefined ? 'the item' : fillText(check.source, item);
  if (check.source === undefined && item === undefined)
    throw new Refusal('bad-check', 'Outside a fan-out, this check needs a `source`.');
  const source = check.source === undefined ? documentOfItem(item) : await documentAt(root, origin);
  const copy = await documentAt(root, path);
  const names = new Map(
    Array.isArray(check.fields) ? check.fields.map((name) => [name, name]) : Object.entries(check.fields),
  );
  const compare = (label: string, copied: Fields, original: Fields): string[] =>
    [...names].flatMap(([name, sourceName]) => {
      const [wanted] = original(sourceName);
      if (wanted === undefined) return [`${label}: ${origin} has no field "${sourceName}".`];
      if (copied(name).length === 0)
        return [`${label} has no field "${name}". In ${origin} it is ${show(wanted)}.`];
      const wrong = copied(name).filter((value) => !equal(value, wanted, copy.wraps || source.wraps));
      return wrong.map(
        (value) =>
          `${label}: "${name}" is ${show(value, wanted)}, but in ${origin} it is ${show(wanted, value)}.`,
      );
    });

  const { key } = check;
  if (key === undefined) {
    if (copy.entries.length !== source.entries.length) {
      return [
        `The number of entries is ${copy.entries.length} in ${path}, but ${source.entries.length} in ${origin}.`,
      ];
    }
    return copy.entries.flatMap((copied, at) =>
      compare(copy.isList ? `${path} entry ${at + 1}` : path, copied, source.entries[at] ?? fieldsOf({})),
    );
  }
  const keyOf = (original: Fields): unknown => original(names.get(key) ?? key)[0];
  const index = (value: unknown): string => String(value).replace(/^([`"'])(.*)\1$/s, '$2');
  const sources = new Map(source.entries.map((original) => [index(keyOf(original)), original]));
  const seen = new Set<string>();
  // One entry may be picked out of a list. Two lists must have the same entries, each once.
  const problems = copy.entries.flatMap((copied) => {
    const [value] = copied(key);
    const label = `${path} (${key} ${show(value)})`;
    const original = value === undefined ? undefined : sources.get(index(value));
    if (original === undefined) return source.isList || !copy.isList ? [`${label} is not in ${origin}.`] : [];
    if (seen.has(index(value))) return [`${label} occurs more than once.`];
    seen.add(index(value));
    return compare(label, copied, original);
  });
  const absent = copy.isList ? source.entries.filter((original) => !seen.has(index(keyOf(original)))) : [];
  return [
    ...problems,
    ...absent.map((original) => `${path} has no entry with ${key} ${show(keyOf(original))}.`),
  ];
}
