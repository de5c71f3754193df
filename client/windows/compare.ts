/** What differs between two windows. */
import { diffArrays } from 'diff';
import type { Layout } from '../../providers/sections.js';
import type { Section } from '../../schema/calls/shown-window.js';
import type { Origin } from '../../schema/calls/window.js';
import type { Json } from '../../schema/json.js';
import { readable, tokensIn } from './sections.js';

export interface Line {
  kind: 'kept' | 'added' | 'dropped';
  text: string;
  /** The characters, from and to, by which it differs from the line that it replaces or is replaced by. */
  differs?: [number, number];
}

export interface SectionChange {
  kind: Line['kind'] | 'changed';
  origin: Origin;
  tokensBefore: number;
  tokensAfter: number;
  /** Empty for a section that is kept. */
  lines: Line[];
}

export interface CacheEffect {
  broke: boolean;
  /** About how many tokens the first window asks to have cached, and how many of them the second can reuse. */
  cached: number;
  reusable: number;
  /** What broke it: a setting, or the origin of the first section that differs. */
  cause: string | null;
}

export interface Comparison {
  settings: { name: string; before: Json; after: Json }[];
  sections: SectionChange[];
  cache: CacheEffect;
}

/** The provider's cache survives a change to these. */
const HARMLESS = ['max_tokens', 'stream'];
/** Beyond this many edits two texts are shown as unrelated, which bounds the time taken. */
const MOST_EDITS = 2000;

function isSame(a: Section, b: Section | undefined): boolean {
  return a.origin === b?.origin && a.role === b.role && a.text === b.text;
}

export function compare(before: Layout, after: Layout): Comparison {
  const names = Object.keys({ ...before.settings, ...after.settings });
  const settings = names
    .map((name) => ({ name, before: before.settings[name] ?? null, after: after.settings[name] ?? null }))
    .filter((setting) => JSON.stringify(setting.before) !== JSON.stringify(setting.after));
  const breaking = settings.find(({ name }) => !HARMLESS.includes(name))?.name;
  return {
    settings,
    sections: align(before.sections, after.sections),
    cache: cacheEffect(before.sections, after.sections, breaking),
  };
}

function cacheEffect(before: Section[], after: Section[], setting: string | undefined): CacheEffect {
  const upToBreakpoint = (sections: Section[]): Section[] =>
    sections.slice(0, sections.findLastIndex(({ breakpoint }) => breakpoint) + 1);
  const prefix = upToBreakpoint(before);
  const cached = tokensIn(prefix);
  if (setting !== undefined && cached > 0) return { broke: true, cached, reusable: 0, cause: setting };
  const at = prefix.findIndex((section, index) => !isSame(section, after[index]));
  if (at === -1) return { broke: false, cached, reusable: cached, cause: null };
  const reusable = tokensIn(upToBreakpoint(prefix.slice(0, at)));
  return { broke: true, cached, reusable, cause: prefix[at]?.origin ?? null };
}

interface Hunk<Item> {
  kept: Item[];
  dropped: Item[];
  added: Item[];
}

/** Each hunk is what was kept, and then what was dropped and added before the next that was kept. */
function hunksOf<Item>(
  before: Item[],
  after: Item[],
  comparator?: (a: Item, b: Item) => boolean,
): Hunk<Item>[] {
  const runs = diffArrays(before, after, { comparator, maxEditLength: MOST_EDITS });
  if (runs === undefined) return [{ kept: [], dropped: before, added: after }];
  let hunk: Hunk<Item> = { kept: [], dropped: [], added: [] };
  const hunks = [hunk];
  for (const { added, removed, value } of runs) {
    if (added || removed) hunk[added ? 'added' : 'dropped'] = value;
    else {
      hunk = { kept: value, dropped: [], added: [] };
      hunks.push(hunk);
    }
  }
  return hunks;
}

/** A section that takes the place of one of the same origin is that one, changed. */
function align(before: Section[], after: Section[]): SectionChange[] {
  return hunksOf(before, after, isSame).flatMap(({ kept, dropped, added }) => [
    ...kept.map(
      ({ origin, tokens }): SectionChange => ({
        kind: 'kept',
        origin,
        tokensBefore: tokens,
        tokensAfter: tokens,
        lines: [],
      }),
    ),
    ...paired(dropped, added),
  ]);
}

function paired(dropped: Section[], added: Section[]): SectionChange[] {
  const changes: SectionChange[] = [];
  let from = 0;
  for (const section of added) {
    const at = dropped.findIndex(({ origin }, index) => index >= from && origin === section.origin);
    if (at !== -1) {
      changes.push(...dropped.slice(from, at).map((each) => changeOf(each.origin, each, undefined)));
      from = at + 1;
    }
    changes.push(changeOf(section.origin, dropped[at], section));
  }
  return [...changes, ...dropped.slice(from).map((each) => changeOf(each.origin, each, undefined))];
}

export function changeOf(
  origin: Origin,
  before: Section | undefined,
  after: Section | undefined,
): SectionChange {
  const linesOf = (section: Section | undefined): string[] =>
    section === undefined
      ? []
      : readable(section)
          .replace(/^\n+|\n$/g, '')
          .split('\n');
  const [old, fresh] = [linesOf(before), linesOf(after)];
  const hunks = before && after ? hunksOf(old, fresh) : [{ kept: [], dropped: old, added: fresh }];
  return {
    kind: before === undefined ? 'added' : after === undefined ? 'dropped' : 'changed',
    origin,
    tokensBefore: before?.tokens ?? 0,
    tokensAfter: after?.tokens ?? 0,
    lines: hunks.flatMap(({ kept, dropped, added }) => {
      const facing = (others: string[], at: number): string | undefined =>
        dropped.length === added.length ? others[at] : undefined;
      return [
        ...kept.map((text): Line => ({ kind: 'kept', text })),
        ...dropped.map((text, at) => lineOf('dropped', text, facing(added, at))),
        ...added.map((text, at) => lineOf('added', text, facing(dropped, at))),
      ];
    }),
  };
}

function lineOf(kind: Line['kind'], text: string, other: string | undefined): Line {
  if (other === undefined) return { kind, text };
  const most = Math.min(text.length, other.length);
  let [start, end] = [0, 0];
  while (start < most && text[start] === other[start]) start++;
  while (end < most - start && text.at(-1 - end) === other.at(-1 - end)) end++;
  // Extend to whole words, which also keeps surrogate pairs together.
  while (start > 0 && text[start - 1] !== ' ') start--;
  while (end > 0 && text.at(-end) !== ' ') end--;
  return start + end === 0 ? { kind, text } : { kind, text, differs: [start, text.length - end] };
}
