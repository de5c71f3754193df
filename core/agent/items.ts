/** The items of a file that a phase fans out over. */
import { parse as parseCsv } from 'csv-parse/sync';
import { parse as parseYaml } from 'yaml';
import type { ListItem } from '../../schema/agent/rules.js';
import { messageOf, usageError } from '../errors.js';
import { clip } from '../text/clip.js';
import { counted } from '../text/counts.js';
import { oneLine } from '../text/markdown.js';
import { fieldOf } from './item-fields.js';
import { markdownItems } from './markdown-items.js';

const MOST_LISTED = 50;

/** Throws if the items are ambiguous, or if one lacks a field in `used`. */
export function parseItems(path: string, text: string, used: readonly string[] = []): ListItem[] {
  try {
    const items = itemsOf(path, text.replaceAll('\r\n', '\n'), used).map((item, at) => ({
      ...item,
      values: { number: at + 1, ...item.values },
    }));
    for (const [at, { values }] of items.entries()) {
      const missing = used.find((name) => fieldOf(values, name) === undefined);
      if (missing !== undefined)
        throw new Error(
          `the job uses the field "${missing}", and item ${at + 1} has only ${Object.keys(values).join(', ')}.`,
        );
    }
    return items;
  } catch (error) {
    throw usageError(
      'bad-item-file',
      `Cannot read the items of ${path}: ${messageOf(error)}`,
      'Correct the file, or the fields that the job uses. If the job has begun, keep your change with `stint repair <job> --accept`, and resume it.',
    );
  }
}

function itemsOf(path: string, text: string, used: readonly string[]): ListItem[] {
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  if (/\.(md|markdown)$/i.test(path)) return markdownItems(text, used);
  if (/\.(jsonl|ndjson)$/i.test(path)) return lines.map((line) => fromValue(JSON.parse(line)));
  if (/\.csv$/i.test(path) && used.some((name) => name !== 'text' && name !== 'number'))
    return parseCsv(text, { columns: true, skip_empty_lines: true }).map(fromValue);
  if (!/\.(json|ya?ml)$/i.test(path)) return lines.map((line) => fromValue(line.trim()));
  const whole: unknown = /\.json$/i.test(path) ? JSON.parse(text) : (parseYaml(text) ?? []);
  const lists = Array.isArray(whole) ? [whole] : Object.values(whole ?? {}).filter(Array.isArray);
  if (lists.length !== 1) throw new Error('it must be a list, or hold exactly one.');
  return (lists[0] ?? []).map(fromValue);
}

function fromValue(value: unknown): ListItem {
  if (typeof value !== 'object' || value === null) return { text: String(value), values: { text: value } };
  return { text: JSON.stringify(value, null, 2), values: { ...value } };
}

/** For a person to look over: a heading, and a line for each item. */
export function listingOf(path: string, items: readonly ListItem[]): string[] {
  const lines = items
    .slice(0, MOST_LISTED)
    .map(({ text, values }, at) => `${at + 1}. ${clip(oneLine(String(values.title ?? text)), 100)}`);
  const more = items.length > MOST_LISTED ? [`and ${items.length - MOST_LISTED} more`] : [];
  return [`${path} has ${counted(items.length, 'item')}`, ...lines, ...more];
}
