import type { Line, SectionChange } from '../../client/windows/compare.js';
import { cacheText, condense, excerpt, type Run, sizeText } from '../../client/windows/condense.js';
import type { WindowDiff } from '../../client/windows/diff.js';
import { clip } from '../../core/text/clip.js';
import { colors, plain } from '../output.js';
import { count, counted } from './text.js';
import { placeText, shown } from './window.js';

type Detail = 'none' | 'excerpts' | 'whole';

/** Characters of each section. */
const ROOM = 1200;
const SIGNS = { kept: ' ', added: '+', dropped: '-' };
const PAINTS = { kept: colors.dim, added: colors.green, dropped: colors.red, changed: colors.yellow };

export function diffText({ before, after, settings, sections, cache }: WindowDiff, detail: Detail): string {
  const heading = [
    colors.bold(`From ${placeText(before)}: about ${counted(before.tokens, 'token')}`),
    colors.bold(`to   ${placeText(after)}: about ${counted(after.tokens, 'token')}`),
    '',
  ];
  if (settings.length === 0 && sections.every(({ kind }) => kind === 'kept'))
    return [...heading, 'The two windows are the same.'].join('\n');
  const read = after.calls[after.call - 1]?.usage.cacheRead ?? 0;
  return [
    ...heading,
    ...settings.map(({ name, ...values }) => {
      const [old, fresh] = [values.before, values.after].map((value) => clip(JSON.stringify(value), 200));
      return `${colors.yellow('setting')}  ${plain(`${name}: ${old} → ${fresh}`)}`;
    }),
    ...condense(sections, detail === 'whole').flatMap((change) => changeLines(change, detail)),
    '',
    `${(cache.broke ? colors.yellow : colors.green)(cacheText(cache))} The endpoint read ${count(read)} from its cache.`,
  ].join('\n');
}

function changeLines(change: SectionChange | Run, detail: Detail): string[] {
  const label = PAINTS[change.kind](change.kind.padEnd(7));
  if ('summary' in change)
    return [`${label}  ${change.summary} ${colors.dim(`(${counted(change.tokens, 'token')})`)}`];
  const lines =
    detail === 'none' ? [] : excerpt(change.lines, detail === 'whole' ? Number.POSITIVE_INFINITY : ROOM);
  return [
    `${label}  ${change.origin} ${colors.dim(`(${sizeText(change)})`)}`,
    ...lines.map((line) => `  ${lineText(line)}`),
  ];
}

function lineText(line: Line | string): string {
  if (typeof line === 'string') return colors.dim(`  ${line}`);
  const { kind, differs: [from, to] = [0, 0] } = line;
  const text = line.text.replace(/\r$/, '');
  const marked = from < to ? colors.inverse(shown(text.slice(from, to))) : '';
  return PAINTS[kind](`${SIGNS[kind]} ${shown(text.slice(0, from))}${marked}${shown(text.slice(to))}`);
}
