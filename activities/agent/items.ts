/** The items of a file that a phase fans out over. */
import { parse } from 'yaml';
import type { Item } from '../../schema/agent/rules.js';
import { messageOf, usageError } from '../../schema/errors.js';

const MARKDOWN = /\.(md|markdown)$/i;
/** At most a title, and words such as "None found." or "No bugs." */
const SAYS_NONE = /^(# .*)?\s*((none|no \w+)( found)?\.?)?$/i;

export interface ListItem {
  /** As the agent is shown it. */
  text: string;
  values: Item;
}

export function parseItems(path: string, source: string): ListItem[] {
  const text = source.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
  const items = itemsOf(path, text);
  // A phase with no items has no checks, so the file must say plainly that there are none.
  if (items.length === 0 && MARKDOWN.test(path) && !SAYS_NONE.test(text.trim())) {
    throw usageError(
      'bad-item-file',
      `${path} has text, but no items. In Markdown each is a "## " section or a list entry.`,
      'Correct it, or empty it if there are none. Accept that with `stint repair <job> --accept`, and resume the job.',
    );
  }
  return items.map((item, at) => ({ ...item, values: { number: at + 1, ...item.values } }));
}

function itemsOf(path: string, text: string): ListItem[] {
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  if (MARKDOWN.test(path)) return markdownItems(text);
  if (!/\.(jsonl?|ndjson|ya?ml)$/i.test(path)) return lines.map((line) => fromValue(line.trim()));
  try {
    if (/\.(jsonl|ndjson)$/i.test(path)) return lines.map((line) => fromValue(JSON.parse(line)));
    const whole: unknown = /\.json$/i.test(path) ? JSON.parse(text) : (parse(text) ?? []);
    const lists = Array.isArray(whole) ? [whole] : Object.values(whole ?? {}).filter(Array.isArray);
    if (lists.length !== 1) throw new Error('it must be a list, or hold exactly one');
    return (lists[0] ?? []).map(fromValue);
  } catch (error) {
    const remedy = 'Correct it, accept that with `stint repair <job> --accept`, and resume the job.';
    throw usageError('bad-item-file', `Cannot read the items of ${path}: ${messageOf(error)}`, remedy);
  }
}

function fromValue(value: unknown): ListItem {
  if (typeof value !== 'object' || value === null) return { text: String(value), values: { text: value } };
  return { text: JSON.stringify(value, null, 2), values: { ...value } };
}

/** The sections at the highest level below a title, or with no such headings the entries of the list. */
function markdownItems(text: string): ListItem[] {
  let fenced = false;
  const lines = text.split('\n').map((line) => {
    if (/^\s*(```|~~~)/.test(line)) fenced = !fenced;
    return { line, level: fenced ? 0 : (/^(#{1,6}) /.exec(line)?.[1]?.length ?? 0), fenced };
  });
  const levels = lines.map(({ level }) => level).filter(Boolean);
  const hasTitle = levels[0] === 1 && levels.lastIndexOf(1) === 0;
  const top = Math.min(...levels.slice(hasTitle ? 1 : 0));

  const sections: string[][] = [];
  let open = false;
  for (const { line, level, fenced } of lines) {
    const starts = Number.isFinite(top) ? level === top : !fenced && /^([-*+]|\d+[.)]) /.test(line);
    if (starts) sections.push([]);
    open = starts || (open && (level === 0 || level > top));
    if (open) sections.at(-1)?.push(line);
  }
  return sections.map(([first = '', ...rest]) => {
    const text = [first, ...rest].join('\n').trim();
    const fields = rest.flatMap((line) => {
      const [, name, value] = /^(?:[-*+] |\s+[-*+] )?\**(\w[\w -]{0,30}?)\**:\**\s+(.+)$/.exec(line) ?? [];
      return name && value ? [[name.toLowerCase().replaceAll(/[ -]/g, '_'), value.trim()]] : [];
    });
    const title = first.replace(/^\S+ /, '').trim();
    return { text, values: { title, text, ...Object.fromEntries(fields.reverse()) } };
  });
}
