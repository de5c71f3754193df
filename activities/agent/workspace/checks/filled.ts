import { type Line, outlineOf, sameName, sectionAt } from '../../../../core/agent/markdown-outline.js';
import { clip } from '../../../../core/text/clip.js';
import { matchWithTimeLimit } from '../output/pattern.js';
import type { Outcome } from '../types.js';
import type { CheckContext, CheckOf } from './check.js';
import { checkEachFile, dataOf, textAt } from './documents.js';

const PLACEHOLDERS = [
  /\b(TODO|TBD|FIXME|XXX+|PLACEHOLDER)\b/,
  /\{\{[^{}]{0,80}\}\}/,
  /[<[](insert|fill|describe|your|placeholder|todo|tbd)\b[^<>[\]]{0,80}[>\]](?![([])/i,
  /\blorem ipsum\b|\bto be (filled|written|determined)\b/i,
  /^([-*+] )?(\.{3}|…|_{4,}|\?{2,}|todo|tbd|<[a-z]+( [a-z]+)+>)$/i,
];

export function checkFilled(check: CheckOf<'filled'>, context: CheckContext): Promise<Outcome> {
  const { root } = context.workspace;
  return checkEachFile(check.filled, context, async (path) =>
    blanksIn(path, await textAt(root, path), check),
  );
}

/** One message for each placeholder, blank field, and empty or missing section. */
function blanksIn(path: string, text: string, wanted: CheckOf<'filled'>): string[] {
  if (text.trim() === '') return [`${path} is empty.`];
  const patterns = wanted.placeholders?.map((source) => new RegExp(source)) ?? PLACEHOLDERS;
  // Quoted code may well contain a TODO that is not the writer's own.
  const placeholderIn = (value: string): string | undefined =>
    patterns.map((pattern) => pattern.exec(value.replace(/`[^`]+`/g, 'code'))?.[0]).find(Boolean);
  const data = dataOf(path, text);
  if (data !== undefined) return matchWithTimeLimit(() => blanksInData(data, path, placeholderIn));

  const lines = outlineOf(text.replace(/<!--.*?-->/gs, (comment) => comment.replace(/[^\n]/g, '')));
  if (lines.every((line) => line.text === '')) return [`${path} is empty.`];
  const missing = (wanted.sections ?? []).filter(
    (title) => !lines.some(({ heading }) => heading && sameName(heading.title, title)),
  );
  const blanks = matchWithTimeLimit(() =>
    lines.flatMap((line) => {
      if (line.code) return [];
      const at = `${path}:${line.number}`;
      const placeholder = placeholderIn(line.text) ?? placeholderIn(line.field?.value ?? '');
      if (placeholder !== undefined) return [`${at} has the placeholder "${clip(placeholder, 60)}".`];
      if (line.heading && sectionAt(lines, line).every((each) => each.text.trim() === '')) {
        return [`${at}: the section "${line.heading.title}" is empty.`];
      }
      return isBlankField(lines, line) ? [`${at}: the field "${line.field?.name}" is blank.`] : [];
    }),
  );
  return [...missing.map((title) => `${path} has no section "${title}".`), ...blanks];
}

/** `Steps:` above a list or a paragraph introduces it, and is not blank. */
function isBlankField(lines: readonly Line[], { field, number, text }: Line): boolean {
  if (field?.value !== '') return false;
  const next = lines.find((line) => line.number > number && line.text !== '');
  if (next === undefined || next.heading !== undefined || next.text === '---') return true;
  return next.field !== undefined && /^[-*+] /.test(next.text) === /^[-*+] /.test(text);
}

function blanksInData(
  value: unknown,
  at: string,
  placeholderIn: (text: string) => string | undefined,
): string[] {
  if (value === null || (typeof value === 'string' && value.trim() === '')) return [`${at} is blank.`];
  if (typeof value === 'object') {
    return Object.entries(value).flatMap(([key, each]) =>
      blanksInData(each, `${at} > ${key}`, placeholderIn),
    );
  }
  const placeholder = placeholderIn(String(value).trim());
  return placeholder === undefined ? [] : [`${at} has the placeholder "${clip(placeholder, 60)}".`];
}
