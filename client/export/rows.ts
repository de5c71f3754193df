/** Which rows an export keeps, and the pages that their quotes are on. */
import { pageFinder, valuesAt } from '../../core/answers/checker.js';
import { usageError } from '../../core/errors.js';
import { asText } from '../../core/templates/template.js';
import type { ExportedRecord } from '../../db/batch/export.js';
import type { Brief } from '../../schema/batch/brief.js';
import { RECORD_STATUSES } from '../../schema/jobs/status.js';
import type { Json } from '../../schema/json.js';

export interface RowFilter {
  status?: readonly string[];
  label?: readonly string[];
}

const STATUSES = [...RECORD_STATUSES, 'pending'];

/** `ok` includes duplicates, which have the same answer. */
export function rowFilter({ labels }: Brief, { status, label }: RowFilter): (row: ExportedRecord) => boolean {
  const chosen = (what: string, given: readonly string[], known: readonly string[]): string[] =>
    given.map((name) => {
      const found = known.find((each) => each.toLowerCase() === name.trim().toLowerCase());
      if (found !== undefined) return found;
      const remedy =
        known.length === 0
          ? 'This step gives no labels. Name another with --step.'
          : `Use one of: ${known.join(', ')}.`;
      throw usageError('bad-usage', `There is no ${what} "${name}".`, remedy);
    });
  const statuses =
    status &&
    chosen(
      'status',
      status.flatMap((each) => each.split(',')),
      STATUSES,
    );
  const wanted =
    label &&
    chosen(
      'label',
      label.flatMap((each) => (labels?.includes(each) ? [each] : each.split(','))),
      labels ?? [],
    );
  return (row) =>
    (!statuses || statuses.includes(row.status) || (row.status === 'duplicate' && statuses.includes('ok'))) &&
    (!wanted || wanted.includes(asText(row.output)));
}

/**
 * For each `quoted` field of a document: its page, or a list of them for a list of quotes. A quote from a scan cannot
 * be looked for, so it is marked as unchecked, and has a page only if the record is one page.
 */
export function evidenceOf(
  { checks }: Brief,
  { text, pages, attached, retrieved, fields, output }: ExportedRecord,
): Record<string, Json> {
  const quoted = checks.filter((check) => check.quoted);
  if (
    quoted.length === 0 ||
    output === null ||
    (pages === undefined && attached === undefined && fields.page === undefined)
  )
    return {};
  // A phrase may also occur on a page that the model was not sent.
  const sent = retrieved?.reduce((kept, [start, end]) => kept.padEnd(start) + text.slice(start, end), '');
  const finders = [sent ?? [], text].flat().map((each) => pageFinder(each, pages ?? [0]));
  const find = (quote: string): number | null => finders.map((each) => each(quote)).find(Boolean) ?? null;
  const only = pages === undefined || pages.length === 1 ? (fields.page ?? 1) : null;
  const evidence: Record<string, Json> = {};
  for (const { field } of quoted) {
    const found = valuesAt(output, field).map((quote) => find(asText(quote)));
    const numbers = found.map((page) => only ?? page);
    const name = field ?? 'output';
    evidence[`${name}_page`] = numbers.length > 1 ? numbers : (numbers[0] ?? null);
    if (attached !== undefined && found.includes(null)) evidence[`${name}_unchecked`] = true;
  }
  return evidence;
}
