/**
 * The bytes of the output files, as a pure function of the ledger. A generation pins the format that it was
 * written in: to change a line, add a format and keep this one.
 */

import { marksText } from '../../core/answers/origins.js';
import { markdownText } from '../../core/text/markdown.js';
import type { FinishedGroup } from '../../db/batch/groups.js';
import type { FinishedRecord } from '../../db/batch/results.js';
import type { Marks } from '../../schema/batch/origins.js';
import type { Json } from '../../schema/json.js';

export const FORMAT = 2;

/** Format 1 marks no answer. */
export function inFormat<Line extends Marks>(format: number, line: Line): Line {
  return format === 1 ? { ...line, corrected: undefined, earlierBrief: undefined } : line;
}

type Heading = Pick<FinishedRecord, 'index' | 'id' | 'source' | 'role'>;

export function resultLine(record: FinishedRecord): string {
  const {
    index,
    id,
    source,
    status,
    output,
    duplicateOf,
    error,
    from,
    item,
    key,
    count,
    failed,
    retrieved,
    corrected,
    earlierBrief,
  } = record;
  return `${jsonLine({ index, id, source, status, output, duplicateOf, error, from, item, key, count, failed, retrieved, corrected, earlierBrief })}\n`;
}

/** How a record's line begins, whatever its outcome. */
export function resultHead({ index, id, source }: Heading): string {
  return `${jsonLine({ index, id, source }).slice(0, -1)},"status":"`;
}

export function summaryLine(record: FinishedRecord): string {
  return `${summaryHead(record)}${summaryOf(record)}\n`;
}

export function summaryHead({ index, role }: Heading): string {
  return role === null || role.trim() === '' ? `[${index}] ` : `[${index}] ${markdownText(role)}: `;
}

function summaryOf(record: FinishedRecord): string {
  const { status, output, duplicateOf, error } = record;
  const text = markdownText(typeof output === 'string' ? output : JSON.stringify(output)) + marksText(record);
  switch (status) {
    case 'ok':
      return text;
    case 'duplicate':
      return `Duplicate of record [${duplicateOf}] (${text})`;
    case 'empty':
    case 'skipped':
      return `(${status})`;
    case 'failed':
      return `(failed: ${markdownText(error ?? '')})`;
  }
}

/** An entry of index.md, linked to the group's first line in its summaries file. */
export function indexLine(group: FinishedGroup, path: string): string {
  const { title, first, last, count, failed, line, time, source } = group;
  const target = path.replace(/[^\w./-]/gu, (character) =>
    Buffer.from(character).toString('hex').replace(/../g, '%$&'),
  );
  const span = count === 1 ? `record ${first}` : `${count} records, ${first}–${last}`;
  const date = /^\d{4}-\d\d-\d\d/.exec(time ?? '')?.[0] ?? time;
  const facts = [date, source, span, failed && `${failed} failed and left out`]
    .flatMap((fact) => (fact ? [markdownText(fact)] : []))
    .join(' · ');
  const summary = summaryOf(group.status === 'duplicate' ? { ...group, status: 'ok' } : group);
  return `- [${markdownText(title) || 'Untitled'}](${target}#L${line}) · ${facts} — ${summary}\n`;
}

/** Also escapes what some readers take for a line break, and what a terminal would act on. */
function jsonLine(value: Record<string, Json | undefined>): string {
  return JSON.stringify(value).replace(
    /[\u007f-\u009f\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
