/** Finds the items of a Markdown file. Throws when unsure, since a wrong guess costs money. */
import type { ListItem } from '../../schema/agent/rules.js';
import { count } from '../text/counts.js';
import {
  type Field,
  fieldsIn,
  isListEntry,
  keyOf,
  type Line,
  outlineOf,
  sectionAt,
  sectionsIn,
} from './markdown-outline.js';

/** A section or a list entry. */
interface Entry {
  title: string;
  start: Line;
  body: Line[];
  /** The body down to its first heading. */
  lead: Line[];
  /** By key. Unlike `values`, it has only what is written as `Name: value` in the lead. */
  ownFields: Field[];
  values: Record<string, string>;
}

/** At most a title, and words such as "None found." or "No bugs." */
const SAYS_NONE = /^(# .*)?\s*((none|no \w+)( found)?\.?)?$/i;
/** As in "BUG-001 Totals are wrong" or "B1: Totals are wrong". */
const ID = /^\W{0,3}([A-Z]+(?:-[A-Z]+)*-\d+\b|[A-Za-z]+\d+(?=:))/;
/** Titles of sections that are not items: commentary on them, groups of them, and parts of one item. */
const ASIDE = /^((executive )?summary|overview|notes?|(table of )?contents|totals?|statistics|legend)\b:?$/i;
const GROUP = /\b(bugs|issues|findings|tasks|items|tickets)$/i;
const PART = /^(details?|description|steps|repro|expected|actual|cause|impact|fix|evidence|location)/i;
/** Entries are compared with one another, so many more would hold up the worker. */
const MOST_ENTRIES = 3000;
const ALWAYS_THERE = ['number', 'title', 'text'];

export function markdownItems(text: string, used: readonly string[]): ListItem[] {
  // A phase with no items has no checks, so the file must say plainly that there are none.
  if (SAYS_NONE.test(text.trim())) return [];
  const lines = outlineOf(text);
  requireFew(
    lines.filter((line) => line.heading !== undefined),
    'headings',
  );
  const wanted = used.map(keyOf).filter((key) => !ALWAYS_THERE.includes(key));
  const sections = sectionsOf(lines);
  const entries = wanted.length > 0 ? withFields(sections, lines, wanted) : byLayout(sections, lines);
  if (entries.length === 0) {
    throw new Error(
      wanted.length > 0
        ? `no section or list entry has the fields that the job uses (${wanted.join(', ')}), each as a "Name: value" line.`
        : 'it has text, but no items. Each is a "## " section or a list entry. Empty the file if there are none.',
    );
  }
  return entries.map(({ title, start, body, values }) => {
    const text = [start, ...body]
      .map(({ raw }) => raw)
      .join('\n')
      .trim();
    return { text, values: { title, text, ...values } };
  });
}

function requireFew(starts: Line[], what: string): void {
  if (starts.length > MOST_ENTRIES)
    throw new Error(`it has over ${count(MOST_ENTRIES)} ${what}. Give so many items in JSONL or CSV.`);
}

function entryOf(title: string, start: Line, body: Line[]): Entry {
  const end = body.findIndex((line) => line.heading !== undefined);
  const lead = end < 0 ? body : body.slice(0, end);
  const keyed = (fields: Field[]): Field[] => fields.map(({ name, value }) => ({ name: keyOf(name), value }));
  const all = keyed([...fieldsIn(body), ...sectionsIn(body)]);
  const values = Object.fromEntries(all.reverse().map(({ name, value }) => [name, value]));
  return { title, start, body, lead, ownFields: keyed(fieldsIn(lead)), values };
}

function sectionsOf(lines: Line[]): Entry[] {
  const headings = lines.filter((line) => line.heading !== undefined);
  const hasTitle = headings.findLastIndex(({ heading }) => heading?.level === 1) === 0;
  return headings
    .slice(hasTitle ? 1 : 0)
    .map((line) => entryOf(line.heading?.title ?? '', line, sectionAt(lines, line)));
}

function listEntriesOf(lines: Line[]): Entry[] {
  const starts = (line: Line): boolean => isListEntry(line) && line.indent === 0;
  requireFew(lines.filter(starts), 'list entries');
  return lines.flatMap((line, at) => {
    if (!starts(line)) return [];
    const end = lines.findIndex((next, index) => index > at && (starts(next) || next.heading !== undefined));
    const body = lines.slice(at + 1, end < 0 ? undefined : end);
    const entry = entryOf(line.text.replace(/^\S+ /, ''), line, body);
    // As in YAML, an entry with more lines below it may begin with one of its fields.
    const first =
      line.field && entry.ownFields.length > 0 ? { [keyOf(line.field.name)]: line.field.value } : {};
    return [{ ...entry, values: { ...first, ...entry.values } }];
  });
}

function holds(outer: Entry, inner: Entry): boolean {
  const offset = inner.start.number - outer.start.number;
  return offset > 0 && offset <= outer.body.length;
}

function idOf({ title }: Entry): string | undefined {
  return ID.exec(title)?.[1];
}

function unclear({ title, start }: Entry, why: string): Error {
  return new Error(`it is unclear whether "${title}" (line ${start.number}) is an item: ${why}.`);
}

function withFields(sections: Entry[], lines: Line[], wanted: string[]): Entry[] {
  const found = having(sections, wanted);
  const isMerged = ({ ownFields }: Entry): boolean =>
    wanted.every(
      (key) => new Set(ownFields.flatMap(({ name, value }) => (name === key ? [value] : []))).size > 1,
    );
  const merged = found.find(isMerged);
  if (found.length > 0 && merged === undefined) return whole(found, sections, wanted);
  const entries = listEntriesOf(lines).filter(
    (entry) => !sections.some((section) => ASIDE.test(section.title) && holds(section, entry)),
  );
  const listed = having(entries, wanted);
  if (merged !== undefined && listed.length === 0) throw unclear(merged, `it has more than one ${wanted[0]}`);
  return whole(listed, entries, wanted);
}

/** The smallest entries that have all the fields. If no entry has an `Id:` line, titles may give the ids. */
function having(entries: Entry[], wanted: string[]): Entry[] {
  const takesIds = !entries.some(({ values }) => 'id' in values);
  const fitting = entries
    .map((entry) => {
      const id = takesIds ? idOf(entry) : undefined;
      return id === undefined ? entry : { ...entry, values: { ...entry.values, id } };
    })
    .filter(({ title, values }) => !ASIDE.test(title) && wanted.every((key) => key in values));
  const smallest = fitting.filter((outer) => !fitting.some((inner) => holds(outer, inner)));
  // Fields under "### Details" are those of the section above it.
  return smallest.map((entry) => {
    const parent = fitting.findLast((outer) => holds(outer, entry));
    if (parent === undefined || smallest.filter((each) => holds(parent, each)).length > 1) return entry;
    const isPart =
      PART.test(entry.title) || smallest.some((other) => other !== entry && other.title === entry.title);
    return isPart && !GROUP.test(parent.title) ? parent : entry;
  });
}

/** Returns the items. Throws if an entry that was left out looks like another item. */
function whole(items: Entry[], entries: Entry[], wanted: string[]): Entry[] {
  const [first, last] = [items.at(0), items.at(-1)];
  if (first === undefined || last === undefined) return items;
  const names = new Set(items.flatMap(({ ownFields }) => ownFields.map(({ name }) => name)));
  for (const entry of entries) {
    const { title, start, ownFields } = entry;
    if (
      ASIDE.test(title) ||
      items.some((item) => item.start === start || holds(item, entry) || holds(entry, item))
    )
      continue;
    const isAmong =
      start.heading?.level === first.start.heading?.level &&
      start.number > first.start.number &&
      start.number < last.start.number;
    if (isAmong || idOf(entry) !== undefined || ownFields.some(({ name }) => names.has(name))) {
      const lacked = wanted.filter((key) => !(key in entry.values));
      throw unclear(entry, `it is like the others, but has no ${lacked.join(' and no ') || 'id'}`);
    }
  }
  return items;
}

/** For a job that names no field. Ids, or else a field that several sections have, show what the items are. */
function byLayout(sections: Entry[], lines: Line[]): Entry[] {
  if (sections.length === 0) return listEntriesOf(lines);
  if (sections.some(idOf)) return whole(having(sections, ['id']), sections, ['id']);
  const top = sections.filter((inner) => !sections.some((outer) => holds(outer, inner)));
  const names = sections.flatMap(({ ownFields }) => [...new Set(ownFields.map(({ name }) => name))]);
  const shared = names.find((name, at) => names.indexOf(name) !== at);
  const marked = shared === undefined ? [] : having(sections, [shared]);
  if (shared !== undefined && marked.some(({ start }) => !top.some((entry) => entry.start === start)))
    return whole(marked, sections, [shared]);

  const items = top.filter(({ title }) => marked.length === 0 || !ASIDE.test(title));
  const remedy = 'Make each item a section at one level, with no other beside them';
  for (const entry of items) {
    if (ASIDE.test(entry.title)) throw unclear(entry, `it looks like a summary or a note. ${remedy}`);
    const children = sections.filter((inner) => holds(entry, inner));
    const isOwn = ({ title }: Entry): boolean =>
      !PART.test(title) && sections.filter((other) => other.title === title).length === 1;
    const isList =
      (items.length === 1 || GROUP.test(entry.title)) &&
      listEntriesOf(entry.lead).filter(({ start }) => !start.field).length > 1;
    if (children.filter(isOwn).length > 1 || isList)
      throw unclear(entry, `it seems to contain several items. ${remedy}`);
  }
  return items;
}
