import { isDeepStrictEqual } from 'node:util';
import { fieldOf, valueAt } from '../../../../core/agent/item-fields.js';
import { fieldsIn, outlineOf, sameName, sectionsIn } from '../../../../core/agent/markdown-outline.js';
import { clip } from '../../../../core/text/clip.js';
import type { Check } from '../../../../schema/agent/checks.js';
import type { Item } from '../../../../schema/agent/rules.js';
import { fillText } from '../item.js';
import { Refusal } from '../output/outcome.js';
import { dataOf, textAt } from './documents.js';

const SHOWN = 200;

/** Every value that one entry gives for a name. Markdown may give several, and all of them must be right. */
type Fields = (name: string) => unknown[];

interface Side {
  entries: Fields[];
  isList: boolean;
  /** Its values are prose, in which a line may be broken anywhere. */
  wraps?: boolean;
}

function fieldsOf(record: unknown): Fields {
  return (name) => [valueAt(record, name)].filter((value) => value !== undefined);
}

async function sideAt(root: string, path: string): Promise<Side> {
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

function sideOfItem(item: Item | undefined): Side {
  const fields: Fields = (name) => [fieldOf(item, name)].filter((value) => value !== undefined);
  return { entries: [fields], isList: false, wraps: true };
}

/** Text cannot tell 12 from "12", and may put a value in quotes or backticks. */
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

/** How a file's fields differ from their source's, one complaint each. */
export async function miscopiedIn(
  root: string,
  check: Extract<Check, { copied: string }>,
  item: Item | undefined,
): Promise<string[]> {
  const path = fillText(check.copied, item);
  const origin = check.source === undefined ? 'the item' : fillText(check.source, item);
  if (check.source === undefined && item === undefined)
    throw new Refusal('bad-check', 'Outside a fan-out, this check needs a `source`.');
  const source = check.source === undefined ? sideOfItem(item) : await sideAt(root, origin);
  const copy = await sideAt(root, path);
  const names = new Map(
    Array.isArray(check.fields) ? check.fields.map((name) => [name, name]) : Object.entries(check.fields),
  );
  const compare = (label: string, mine: Fields, theirs: Fields): string[] =>
    [...names].flatMap(([name, sourceName]) => {
      const [wanted] = theirs(sourceName);
      if (wanted === undefined) return [`${label}: ${origin} has no field "${sourceName}".`];
      if (mine(name).length === 0)
        return [`${label} has no field "${name}". In ${origin} it is ${show(wanted)}.`];
      const wrong = mine(name).filter((value) => !equal(value, wanted, copy.wraps || source.wraps));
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
    return copy.entries.flatMap((mine, at) =>
      compare(copy.isList ? `${path} entry ${at + 1}` : path, mine, source.entries[at] ?? fieldsOf({})),
    );
  }
  const keyOf = (theirs: Fields): unknown => theirs(names.get(key) ?? key)[0];
  const index = (value: unknown): string => String(value).replace(/^([`"'])(.*)\1$/s, '$2');
  const sources = new Map(source.entries.map((theirs) => [index(keyOf(theirs)), theirs]));
  const seen = new Set<string>();
  // One entry may be picked out of a list. Two lists must have the same entries, each once.
  const problems = copy.entries.flatMap((mine) => {
    const [value] = mine(key);
    const label = `${path} (${key} ${show(value)})`;
    const theirs = value === undefined ? undefined : sources.get(index(value));
    if (theirs === undefined) return source.isList || !copy.isList ? [`${label} is not in ${origin}.`] : [];
    if (seen.has(index(value))) return [`${label} occurs more than once.`];
    seen.add(index(value));
    return compare(label, mine, theirs);
  });
  const absent = copy.isList ? source.entries.filter((theirs) => !seen.has(index(keyOf(theirs)))) : [];
  return [...problems, ...absent.map((theirs) => `${path} has no entry with ${key} ${show(keyOf(theirs))}.`)];
}
